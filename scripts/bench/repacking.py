"""What the benchmarks of repack share."""

import io
import json
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from clients import client
from measuring import make_buckets
from servers import Server, running, spawn_talus, wait_until

BUCKET = "corpus"
ON_DEMAND = ["--repack-after", "1d"]


@contextmanager
def repacking_on_demand() -> Iterator[Server]:
    with running("talus", ON_DEMAND) as (server,):
        make_buckets(server, BUCKET)
        yield server


def restart(server: Server, flags: list[str]) -> None:
    server.end(signal.SIGTERM)
    spawn_talus(server, flags, server)
    wait_until(server.is_ready, "a restart")


def upload(server: Server, key: str, data: bytes) -> None:
    """In parts of 8 MiB, as aws-cli sends it."""
    client(server.port).upload_fileobj(io.BytesIO(data), BUCKET, key)


def upload_files(server: Server, files: list[Path]) -> None:
    for file in files:
        upload(server, file.name, file.read_bytes())


def verify(server: Server, files: list[Path]) -> None:
    s3 = client(server.port)
    for file in files:
        body = s3.get_object(Bucket=BUCKET, Key=file.name)["Body"].read()
        if body != file.read_bytes():
            raise RuntimeError(f"{file} came back changed")


def repack(server: Server) -> None:
    server.talus("admin", "repack", "run")


def repack_status(server: Server) -> Any:
    return json.loads(server.talus("admin", "repack", "status", "--json"))
