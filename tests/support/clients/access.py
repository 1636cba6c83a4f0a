"""Users, policies and refusals, for the tests of access control."""

import json
import uuid
from urllib.parse import quote

import boto3
import pytest
from botocore import UNSIGNED
from botocore.config import Config
from botocore.exceptions import ClientError
from wire import Wire, query_text

DENIED = (403, "AccessDenied")


class AnonymousWire(Wire):
    def sign(self, method, path, query=None, headers=None, payload_hash=None):
        return f"{quote(path)}?{query_text(query or {})}", headers, None


class Caller:
    """A new user, or without a name an anonymous caller."""

    def __init__(self, node, name=None):
        self.name = name and f"{name}-{uuid.uuid4().hex[:8]}"
        self.email = f"{self.name}@example.com"
        key, secret = uuid.uuid4().hex, uuid.uuid4().hex
        if name:
            keys = ["--access-key", key, "--secret-key", secret, "--can-create-buckets"]
            made = node.admin("user", "create", self.name, "--email", self.email, *keys)
            assert made.returncode == 0, made.stderr
        self.wire = (Wire if name else AnonymousWire)(node.address, key, secret)
        config = Config(
            signature_version="s3v4" if name else UNSIGNED,
            s3={"addressing_style": "path"},
            retries={"total_max_attempts": 1},
        )
        keys = {"aws_access_key_id": key, "aws_secret_access_key": secret}
        self.s3 = boto3.client("s3", "us-east-1", endpoint_url=node.url, config=config, **keys)

    def new_bucket(self, headers=None):
        """It holds one private object, "key"."""
        name = f"b-{uuid.uuid4().hex}"
        self.wire.ok("PUT", f"/{name}", headers=headers)
        self.wire.ok("PUT", f"/{name}/key", b"old")
        return name

    def set_policy(self, bucket, *statements):
        policy = {"Version": "2012-10-17", "Statement": statements}
        self.s3.put_bucket_policy(Bucket=bucket, Policy=json.dumps(policy))


def statement(effect, action, path="*", condition=None, who="*"):
    made = {"Effect": effect, "Principal": {"AWS": who}, "Action": action}
    return made | {"Resource": f"arn:aws:s3:::{path}", "Condition": condition or {}}


def failure(call, **arguments):
    with pytest.raises(ClientError) as caught:
        call(**arguments)
    response = caught.value.response
    return response["ResponseMetadata"]["HTTPStatusCode"], response["Error"]["Code"]
