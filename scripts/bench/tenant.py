"""An ordinary user of Talus, whom only a bucket's policy lets in."""

import json

from clients import client
from servers import CLIENT_ENV, Server

NAME = "tenant"
ACCESS_KEY = "TENANT0123456789ABCD"
SECRET_KEY = "fedcba9876543210" * 4
TENANT_ENV = CLIENT_ENV | {"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY}


def admit_tenant(server: Server, bucket: str) -> None:
    server.talus(
        "admin", "user", "create", NAME, "--access-key", ACCESS_KEY, "--secret-key", SECRET_KEY
    )
    arn = f"arn:aws:s3:::{bucket}"
    who = {"Principal": {"AWS": f"arn:aws:iam:::user/{NAME}"}}
    on_objects = ["s3:GetObject", "s3:PutObject", "s3:DeleteObject"]
    from_afar = {"NotIpAddress": {"aws:SourceIp": "127.0.0.0/8"}}
    statements: list[dict[str, object]] = [
        {"Effect": "Allow", "Action": "s3:ListBucket", "Resource": arn},
        {"Effect": "Allow", "Action": on_objects, "Resource": f"{arn}/*"},
        {"Effect": "Deny", "Action": "s3:*", "Resource": f"{arn}/*", "Condition": from_afar},
    ]
    policy = {"Version": "2012-10-17", "Statement": [who | each for each in statements]}
    client(server.port, server.certificate).put_bucket_policy(
        Bucket=bucket, Policy=json.dumps(policy)
    )
