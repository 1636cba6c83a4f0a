#!/usr/bin/python3
"""Whether the time of an upload tells that somebody else has stored its bytes.

    make all build/s3load
    timing.py [node] [cluster]      (needs boto3)

Prints the median time for stored bytes divided by that for new ones, with its 95% interval. Root,
who takes the short way, shows what a leak looks like.
"""

import http.client
import random
import statistics
import time
from functools import partial

from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from measuring import KIB, MIB, make_buckets, run_named
from servers import ACCESS_KEY, SECRET_KEY, Server, running

ROOT = Credentials(ACCESS_KEY, SECRET_KEY)
TENANT = Credentials("tenant-access-key", "tenant-secret-key")
PAIRS = {4 * KIB: 400, 256 * KIB: 200, 8 * MIB: 30}
rng = random.Random(1)


def put_s(server: Server, keys: Credentials, data: bytes) -> float:
    path = f"/bench/{rng.getrandbits(64):x}"
    request = AWSRequest("PUT", f"http://127.0.0.1:{server.port}{path}", data=data)
    S3SigV4Auth(keys, "s3", "us-east-1").add_auth(request)
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    connection.connect()
    began = time.perf_counter()
    connection.request("PUT", path, data, dict(request.headers))
    status = connection.getresponse().status
    took_s = time.perf_counter() - began
    connection.close()
    assert status == 200, status
    return took_s


def content(size: int, is_text: bool) -> bytes:
    return rng.randbytes(size // 2).hex().encode() if is_text else rng.randbytes(size)


def median_ratio(pairs: list[dict[bool, float]]) -> float:
    stored_s, new_s = (statistics.median(pair[kind] for pair in pairs) for kind in [True, False])
    return stored_s / new_s


def compare(server: Server, keys: Credentials, size: int, is_text: bool) -> str:
    """The two kinds take turns in a random order, so that a machine's moods touch both alike."""
    secrets = [content(size, is_text) for _ in range(PAIRS[size])]
    for secret in secrets:
        put_s(server, ROOT, secret)
    pairs = []
    for secret in secrets:
        guesses = {True: bytes(bytearray(secret)), False: content(size, is_text)}
        order = rng.sample(list(guesses), 2)
        pairs.append({is_stored: put_s(server, keys, guesses[is_stored]) for is_stored in order})
    resampled = sorted(median_ratio(rng.choices(pairs, k=len(pairs))) for _ in range(1000))
    return f"{median_ratio(pairs):.2f} ({resampled[25]:.2f} to {resampled[-25]:.2f})"


def measure(node_count: int) -> None:
    for size in PAIRS:
        for is_text in [False, True]:
            with running("talus", [], node_count) as (server, *_):
                make_buckets(server, "bench")
                keys = ["--access-key", TENANT.access_key, "--secret-key", TENANT.secret_key]
                server.talus("admin", "user", "create", "tenant", *keys)
                server.talus("admin", "bucket", "allow", "bench", "tenant", "read-write")
                tenant, root = (compare(server, who, size, is_text) for who in [TENANT, ROOT])
            what = f"{size // KIB} KiB of {'text' if is_text else 'noise'}"
            print(f"{node_count} node(s), {what}: a user {tenant}, root {root}", flush=True)


if __name__ == "__main__":
    run_named({"node": partial(measure, 1), "cluster": partial(measure, 3)}, __doc__)
