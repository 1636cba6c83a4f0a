"""Running imports, comparing both sides, and a source that gives the answers a test wants."""

import hashlib
import http.server
import json
import threading
from urllib.parse import parse_qsl, quote_plus, unquote, urlsplit

from node import ACCESS_KEY, SECRET_KEY, wait_until
from other_servers import s3_client

KEYS = ["--access-key", ACCESS_KEY, "--secret-key", SECRET_KEY]
SAME_FIELDS = ["ETag", "ContentLength", "LastModified", "Metadata", "CacheControl", "ContentType"]
SAME_FIELDS += ["ObjectLockMode", "ObjectLockRetainUntilDate", "ObjectLockLegalHoldStatus"]


def client_of(node):
    return s3_client(node.url, ACCESS_KEY, SECRET_KEY)


def connect(node, source):
    """Names the source `old`, and returns a client of the node."""
    flags = getattr(source, "remote_flags", None) or ["--url", source.url, *KEYS]
    result = node.admin("remote", "add", "old", *flags)
    assert result.returncode == 0, result.stderr
    return client_of(node)


def command(node, *words, status=0):
    result = node.admin("import", *words, "--json")
    assert result.returncode == status, result.stdout + result.stderr
    return json.loads(result.stdout)


def run(node, *flags, status=0):
    return command(node, "run", "old", *flags, status=status)


def ask(node, action, **fields):
    body = json.dumps({"name": "old"} | fields).encode()
    reply = node.admin_wire.call("POST", f"/admin/imports/{action}", body)
    return json.loads(reply.body) if reply.status == 200 else {}


def await_report(node, holds, what):
    def report_if_it_holds():
        report = ask(node, "report")
        return report and holds(report) and report

    return wait_until(report_if_it_holds, what)


def await_state(node, state):
    return await_report(node, lambda report: report["state"] == state, f"the import is {state}")


def reasons(report, kind="problems"):
    """By key, or by bucket for a note about a whole bucket."""
    found = {}
    for note in report[kind]:
        name = note["key"] or note["bucket"]
        found[name] = found.get(name, "") + note["reason"]
    return found


def history(s3, bucket):
    """The versions, and then the delete markers, each in the order of the listing."""
    pages = list(s3.get_paginator("list_object_versions").paginate(Bucket=bucket))
    fields = ["Key", "VersionId", "IsLatest"]
    return [
        [entry[name] for name in fields + (["ETag", "Size"] if kind == "Versions" else [])]
        + [entry["LastModified"].replace(microsecond=0)]  # Talus lists seconds, as AWS does.
        for kind in ["Versions", "DeleteMarkers"]
        for page in pages
        for entry in page.get(kind, [])
    ]


def contents(s3, bucket):
    pages = s3.get_paginator("list_objects_v2").paginate(Bucket=bucket)
    keys = [entry["Key"] for page in pages for entry in page.get("Contents", [])]
    return {key: s3.get_object(Bucket=bucket, Key=key)["Body"].read() for key in keys}


def describe(s3, **name):
    reply = s3.get_object(**name)
    return {field: reply.get(field) for field in SAME_FIELDS} | {"Body": reply["Body"].read()}


def put_in_parts(s3, bodies, numbers=None, **arguments):
    name = {"Bucket": arguments["Bucket"], "Key": arguments["Key"]}
    name["UploadId"] = s3.create_multipart_upload(**arguments)["UploadId"]
    algorithm = {field: arguments[field] for field in arguments.keys() & {"ChecksumAlgorithm"}}
    parts = []
    for number, body in zip(numbers or range(1, len(bodies) + 1), bodies):
        reply = s3.upload_part(PartNumber=number, Body=body, **name, **algorithm)
        kept = ["ETag", *(f"Checksum{kind}" for kind in algorithm.values())]
        parts.append({"PartNumber": number} | {field: reply[field] for field in kept})
    return s3.complete_multipart_upload(MultipartUpload={"Parts": parts}, **name)


def error(status, code):
    return status, {}, f"<Error><Code>{code}</Code><Message>As asked.</Message></Error>".encode()


class Version:
    def __init__(self, key, body=b"", id="null", second=0, etag=None, headers=None):
        self.key, self.body, self.id, self.second = key, body, id, second
        self.etag = etag or hashlib.md5(body).hexdigest()
        self.headers = headers or {}

    def xml(self, element, is_latest):
        return (
            f"<{element}><Key>{quote_plus(self.key)}</Key><VersionId>{self.id}</VersionId>"
            f"<IsLatest>{str(is_latest).lower()}</IsLatest><ETag>{self.etag}</ETag>"
            f"<LastModified>2020-01-01T00:00:{self.second:02}Z</LastModified>"
            f"<Size>{len(self.body)}</Size></{element}>"
        )


class MockSource(http.server.ThreadingHTTPServer):
    """Has the one bucket `data`. `meddle(key, query)` may return an answer in place of its own.

    The query of a HEAD has the parameter HEAD. An object's subresources in `denied` get a 403.
    """

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), MockHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.versions, self.settings, self.requests = [], {}, []
        self.page_size = 3
        self.denied = set()
        self.meddle = lambda key, query: None
        self.thread = threading.Thread(target=self.serve_forever, args=[0.02])
        self.thread.start()

    def close(self):
        self.shutdown()
        self.thread.join()
        self.server_close()

    def enable_versioning(self):
        text = "<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>"
        self.settings["versioning"] = text

    def listing(self, query):
        root, element, marker = "ListBucketResult", "Contents", "NextContinuationToken"
        if "versions" in query:
            root, element, marker = "ListVersionsResult", "Version", "NextKeyMarker"
        found = [each for each in self.versions if each.key.startswith(query.get("prefix", ""))]
        first = int(query.get("continuation-token") or query.get("key-marker") or 0)
        end = min(first + self.page_size, len(found))
        text = f"<{root}><EncodingType>url</EncodingType><{marker}>{end}</{marker}>"
        text += f"<IsTruncated>{str(end < len(found)).lower()}</IsTruncated>"
        for at in range(first, end):
            text += found[at].xml(element, at == 0 or found[at - 1].key != found[at].key)
        return 200, {}, f"{text}</{root}>".encode()

    def read(self, key, query, span):
        name = (key, query.get("versionId", "null"))
        version = next((each for each in self.versions if (each.key, each.id) == name), None)
        if not version:
            return error(404, "NoSuchKey")
        headers = {"ETag": f'"{version.etag}"'} | version.headers
        if not span:
            return 200, headers, version.body
        first, last = map(int, span.removeprefix("bytes=").split("-"))
        headers["Content-Range"] = f"bytes {first}-{last}/{len(version.body)}"
        return 206, headers, version.body[first:][: last + 1 - first]

    def answer(self, path, query, span):
        bucket, _, key = path[1:].partition("/")
        if not bucket:
            buckets = "<Buckets><Bucket><Name>data</Name></Bucket></Buckets>"
            return 200, {}, f"<ListAllMyBucketsResult>{buckets}</ListAllMyBucketsResult>".encode()
        if bucket != "data":
            return error(404, "NoSuchBucket")
        if key and (asked := query.keys() & {"tagging", "retention", "legal-hold"}):
            return error(403, "AccessDenied") if asked & self.denied else error(404, "NotSet")
        if answer := self.meddle(key, query):
            return answer
        if key:
            return self.read(key, query, span)
        if "max-keys" in query:
            return self.listing(query)
        text = self.settings.get(next(iter(query)))
        return (200, {}, text.encode()) if text else error(501, "NotImplemented")


class MockHandler(http.server.BaseHTTPRequestHandler):
    def parse_request(self):
        is_request = super().parse_request()
        self.server.requests.append((self.command, self.path))
        return is_request

    def do_GET(self):
        target = urlsplit(self.path)
        query = dict(parse_qsl(target.query, keep_blank_values=True))
        if self.command == "HEAD":
            query["HEAD"] = ""
        path = unquote(target.path)
        status, headers, body = self.server.answer(path, query, self.headers["Range"])
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *arguments):
        """The test has the requests, and its output is clearer without them."""
