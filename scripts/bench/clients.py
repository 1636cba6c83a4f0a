"""boto3, set up for a server of the benchmarks."""

import json
import os
from pathlib import Path
from typing import Any

import boto3
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.config import Config
from botocore.credentials import Credentials
from servers import ACCESS_KEY, SECRET_KEY, fetch

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


def client(port: int, certificate: Path | None = None, **settings: Any) -> Any:
    return boto3.Session().client(
        "s3",
        endpoint_url=f"{'https' if certificate else 'http'}://127.0.0.1:{port}",
        verify=str(certificate) if certificate else None,
        region_name="us-east-1",
        aws_access_key_id=ACCESS_KEY,
        aws_secret_access_key=SECRET_KEY,
        config=Config(s3={"addressing_style": "path"}, **settings),
    )


def ask_admin(port: int, path: str) -> Any:
    request = AWSRequest("GET", f"http://127.0.0.1:{port}{path}")
    SigV4Auth(Credentials(ACCESS_KEY, SECRET_KEY), "talus", "us-east-1").add_auth(request)
    return json.loads(fetch(port, path, headers=dict(request.headers))[1])
