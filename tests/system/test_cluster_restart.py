"""Stopping a node on purpose."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import boto3
import pytest
from botocore.config import Config
from node import ACCESS_KEY, KIB, SECRET_KEY, wait_until

pytestmark = pytest.mark.plain

ROUNDS_MAX = 100_000


def test_a_leader_that_stops_has_an_heir(cluster):
    cluster.grow(3)
    leader = cluster.leader()
    term = int(leader.metric("talus_raft_term"))
    leader.stop()
    # While a leader runs, the others do not stand by themselves.
    heir = "|".join(node.id for node in cluster.running())
    last_words = leader.log.split("stopping on SIGTERM")[1]
    assert re.search(f"node ({heir}) leads in term", last_words)
    assert cluster.leader().metric("talus_raft_term") > term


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


def test_a_rolling_restart_fails_no_request_of_a_client_that_retries(cluster, rng):
    nodes = cluster.grow(3)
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
            for node in nodes:
                node.restart()
                await_progress()
        finally:
            must_stop.set()
    for client, run in zip(clients, runs):
        run.result()
        for node in nodes:
            node.assert_serves(client.written)


def readiness_of(node):
    return node.admin_wire.send("GET", "/health/ready")


def test_a_cluster_that_lost_all_its_processes_comes_back(cluster, rng):
    nodes = cluster.grow(3)
    objects = nodes[1].fill(rng, 5, 200 * KIB)
    for node in nodes:
        node.kill()
    nodes[2].launch().await_listening()
    wait_until(lambda: b"hears no leader" in readiness_of(nodes[2]).body, "it says what it lacks")
    assert readiness_of(nodes[2]).status == 503
    cluster.start_together(nodes[:2])
    nodes[2].await_ready()
    for node in nodes:
        node.assert_serves(objects)
