#!/usr/bin/python3
"""What a Talus cluster does when nodes come and go.

    make all build/s3load
    cluster.py [failover] [rolling] [spread] [catch-up]      (needs boto3)
"""

import itertools
import os
import signal
import statistics
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from botocore.exceptions import BotoCoreError, ClientError
from clients import client
from loader import load
from measuring import KIB, run_named
from servers import Server, prepared, running, spawn_talus, start_talus, wait_until

LOSSES = 10
OBJECTS = 1_000_000
LEADER = 'talus_raft_role{role="leader"}'


def await_repair(servers: list[Server]) -> None:
    def is_repaired(server: Server) -> bool:
        metrics = server.metrics()
        pending = ["talus_repair_pending", "talus_under_replicated_chunks"]
        return server.is_ready() and not any(metrics.get(name, 1) for name in pending)

    wait_until(lambda: all(map(is_repaired, servers)), "the end of repair", 1800)


def longest_pause_s(server: Server, victim: Server, number: signal.Signals) -> float:
    """Between two acknowledged writes of one client, which never retries, around the loss."""
    s3 = client(server.port, retries={"total_max_attempts": 1})
    times: list[float] = []
    for count in range(60):
        if count == 20:
            victim.send(number)
        s3.put_object(Bucket="bench", Key="key", Body=os.urandom(4 * KIB))
        times.append(time.monotonic())
    return max(later - earlier for earlier, later in itertools.pairwise(times))


def failover() -> None:
    """SIGSTOP is a machine that vanishes: unlike a killed process, it closes no connection."""
    with running("talus", [], 3) as servers:
        client(servers[0].port).create_bucket(Bucket="bench")
        for number, leads in itertools.product([signal.SIGKILL, signal.SIGSTOP], [True, False]):
            pauses = []
            for _ in range(LOSSES):
                await_repair(servers)
                victim = next(each for each in servers if bool(each.metrics()[LEADER]) == leads)
                survivor = next(each for each in servers if each is not victim)
                pauses.append(longest_pause_s(survivor, victim, number))
                victim.end()
                victim.start_again()
            print(
                f"{number.name} of {'the leader' if leads else 'a follower'}: writes pause for "
                f"{statistics.median(pauses):.2f} s at the median, {max(pauses):.2f} s at most"
            )


def keep_busy(server: Server, stop: threading.Event) -> tuple[int, int]:
    """Returns its requests and those that failed. It stays with its node, and retries as boto3
    does by default."""
    s3 = client(server.port)
    key = os.urandom(8).hex()
    requests = 0
    failures = 0
    while not stop.is_set() and requests < 1_000_000:
        body = os.urandom(200 * KIB)
        requests += 2
        try:
            s3.put_object(Bucket="bench", Key=key, Body=body)
            failures += s3.get_object(Bucket="bench", Key=key)["Body"].read() != body
        except (BotoCoreError, ClientError) as error:
            print(error, file=sys.stderr)
            failures += 1
    return requests, failures


def rolling() -> None:
    rounds = 10
    stop = threading.Event()
    with running("talus", [], 3) as servers, ThreadPoolExecutor(6) as pool:
        client(servers[0].port).create_bucket(Bucket="bench")
        clients = [pool.submit(keep_busy, server, stop) for server in servers * 2]
        try:
            for server in servers * rounds:
                time.sleep(1)
                server.end(signal.SIGTERM)
                server.start_again()
                wait_until(server.is_ready, "a restart")
        finally:
            stop.set()
        requests, failures = map(sum, zip(*(each.result() for each in clients)))
    print(f"{rounds} rolling restarts: {failures} of {requests} requests failed")


def spread() -> None:
    with prepared(6) as servers:
        start_talus(servers[0], [], servers[0])
        load(servers[0].port, "mkbucket", "bench", 0, 1, 1, 30)
        load(servers[0].port, "put", "bench", 16 * KIB * KIB, 32, 4, 600)
        whole = servers[0].metrics()["talus_stored_bytes"]
        for server in servers[1:]:
            start_talus(server, [], servers[0])
        await_repair(servers)
        shares = [server.metrics()["talus_stored_bytes"] / whole for server in servers]
        print("from one node to six, each holds:", *(f"{share:.1%}" for share in shares))


def catch_up() -> None:
    with prepared(2) as (first, joiner):
        start_talus(first, [], first)
        load(first.port, "mkbucket", "bench", 0, 1, 1, 30)
        load(first.port, "put", "bench", 2 * KIB, OBJECTS, 64, 1800)
        assert first.metrics()["talus_objects"] == OBJECTS
        began = time.monotonic()
        spawn_talus(joiner, [], first)
        heaps = []

        def watch(holds: Callable[[], bool], what: str) -> None:
            def look() -> bool:
                heaps.append((joiner.heap_mib(), first.heap_mib()))
                return holds()

            wait_until(look, what, 1800)
            print(f"a joiner has {what} after {time.monotonic() - began:.0f} s")

        watch(lambda: joiner.metrics().get("talus_objects") == OBJECTS, "the metadata")
        watch(lambda: joiner.metrics().get("talus_chunks") == OBJECTS, "the chunks")
        assert joiner.metrics()["talus_state_transfers_total"] == 1
        load(joiner.port, "get", "bench", 2 * KIB, OBJECTS, 16, 3)
        own_mib, source_mib = map(max, zip(*heaps))
        print(f"peak heap: {own_mib:.0f} MiB on it, {source_mib:.0f} MiB on its source")


BENCHMARKS = {
    "failover": failover,
    "rolling": rolling,
    "spread": spread,
    "catch-up": catch_up,
}

if __name__ == "__main__":
    run_named(BENCHMARKS, __doc__)
