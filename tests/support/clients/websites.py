"""Visits a node's websites, as a browser that has resolved every name to that node."""

import json

from access import statement

WEBSITE_FLAGS = ["--website-listen", "127.0.0.1:0"]
INDEX = {"IndexDocument": {"Suffix": "index.html"}}
INDEX_XML = b"""<WebsiteConfiguration><IndexDocument><Suffix>index.html</Suffix></IndexDocument>
    </WebsiteConfiguration>"""
WITH_ERRORS = INDEX | {"ErrorDocument": {"Key": "error.html"}}


def website_address(node):
    return node.await_log(r"listening: websites at https?://(\S+)\n")[1]


class Site:
    """A bucket. Anybody may read its keys, but for those that start with "private"."""

    def __init__(self, node, s3, bucket, configuration=INDEX):
        self.s3, self.bucket, self.wire = s3, bucket, node.wire
        self.visitor = node.wire.but(address=website_address(node))
        self.host = f"{bucket}.sites.test"
        self.configure(configuration)
        self.open()

    def configure(self, configuration):
        self.s3.put_bucket_website(Bucket=self.bucket, WebsiteConfiguration=configuration)

    def open(self, *more, condition=None):
        readable = statement("Allow", "s3:GetObject", f"{self.bucket}/*", condition)
        readable["NotResource"] = readable.pop("Resource").replace("*", "private*")
        policy = {"Version": "2012-10-17", "Statement": [readable, *more]}
        self.s3.put_bucket_policy(Bucket=self.bucket, Policy=json.dumps(policy))

    def let_list(self):
        self.open(statement("Allow", "s3:ListBucket", self.bucket))

    def put(self, key, body=None, headers=None):
        body = key.encode() if body is None else body
        return self.wire.ok("PUT", f"/{self.bucket}/{key}", body, headers=headers)

    def visit(self, target, headers=None, method="GET", body=None):
        return self.visitor.send(method, target, {"host": self.host} | (headers or {}), body)

    def get(self, target, headers=None):
        reply = self.visit(target, headers)
        return reply.status, reply.headers["location"] or reply.body.decode()

    def error(self, target, headers=None):
        reply = self.visit(target, headers)
        return reply.status, reply.headers["x-amz-error-code"]
