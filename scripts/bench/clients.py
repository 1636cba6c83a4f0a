"""boto3, set up for a server of the benchmarks."""

import os
from typing import Any

import boto3
from botocore.config import Config
from servers import ACCESS_KEY, SECRET_KEY

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


def client(port: int, **settings: Any) -> Any:
    return boto3.Session().client(
        "s3",
        endpoint_url=f"http://127.0.0.1:{port}",
        region_name="us-east-1",
        aws_access_key_id=ACCESS_KEY,
        aws_secret_access_key=SECRET_KEY,
        config=Config(s3={"addressing_style": "path"}, **settings),
    )
