"""Clients that keep writing and reading while a test restarts the nodes."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import boto3
from botocore.config import Config
from node import ACCESS_KEY, KIB, SECRET_KEY, wait_until

ROUNDS_MAX = 100_000


class Client:
    """Stays with one node, and relies on boto3's standard retries while that node is away."""

    def __init__(self, node, data):
        config = Config(
            s3={"addressing_style": "path"}, retries={"mode": "standard", "total_max_attempts": 15}
        )
        keys = {"aws_access_key_id": ACCESS_KEY, "aws_secret_access_key": SECRET_KEY}
        self.s3 = boto3.client("s3", "us-east-1", endpoint_url=node.url, config=config, **keys)
        self.name = node.folder.name
        self.data = data
        self.rounds = 0
        self.written = {}

    def run(self, must_stop):
        while not must_stop.is_set() and self.rounds < ROUNDS_MAX:
            key = f"{self.name}-{self.rounds % 10}"
            body = b"%d" % self.rounds + self.data
            self.s3.put_object(Bucket="data", Key=key, Body=body)
            self.written[f"/data/{key}"] = body
            assert self.s3.get_object(Bucket="data", Key=key)["Body"].read() == body
            assert self.s3.list_objects_v2(Bucket="data", Prefix=key)["KeyCount"] == 1
            self.rounds += 1


@contextmanager
def steady_load(nodes, rng):
    """Yields a function that waits until every client has got further. No request may fail."""
    nodes[0].make_bucket()
    clients = [Client(node, rng.randbytes(200 * KIB)) for node in nodes]
    must_stop = threading.Event()

    def await_progress():
        for client, run in zip(clients, runs):
            goal = client.rounds + 3
            wait_until(lambda: client.rounds >= goal or run.done(), "each client goes on")

    with ThreadPoolExecutor(len(clients)) as pool:
        runs = [pool.submit(client.run, must_stop) for client in clients]
        try:
            await_progress()
            yield await_progress
        finally:
            must_stop.set()
    for client, run in zip(clients, runs):
        run.result()
        for node in nodes:
            node.assert_serves(client.written)
