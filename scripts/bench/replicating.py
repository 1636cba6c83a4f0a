#!/usr/bin/python3
"""What a backlog of replication costs the clients of its source.

    make all build/s3load
    replicating.py

It needs boto3. The destination shares the cores, and is stopped for every other turn.
"""

import signal
import statistics
import time
from functools import partial

from clients import client
from growth import make_versioned_bucket
from loader import load
from measuring import KIB, MILLION, TURNS, duration_s, fill, make_buckets
from servers import ACCESS_KEY, SECRET_KEY, Server, running, wait_until

BACKLOG = 50_000
SIZE = 4 * KIB


def replicate(source: Server, target: Server) -> None:
    keys = ["--access-key", ACCESS_KEY, "--secret-key", SECRET_KEY]
    source.talus("admin", "remote", "add", "far", "--url", f"http://127.0.0.1:{target.port}", *keys)
    rule = {"Status": "Enabled", "Prefix": "", "Destination": {"Bucket": "arn:aws:s3:::copied"}}
    rules = {"Role": "arn:aws:iam:::role/far", "Rules": [rule]}
    client(source.port).put_bucket_replication(Bucket="copied", ReplicationConfiguration=rules)


def has_all(target: Server) -> bool:
    time.sleep(0.2)
    return target.metrics()["talus_objects"] == BACKLOG


def main() -> None:
    with running("talus", []) as (source,), running("talus", []) as (target,):

        def serve(state: signal.Signals, turn: int) -> tuple[float, float]:
            target.send(state)
            first = ("-f", turn * MILLION)
            put = load(source.port, "put", "live", SIZE, MILLION, 32, 2, *first)
            get = load(source.port, "get", "live", SIZE, int(put["ops"]), 32, 2, *first)
            return put["per_s"], get["per_s"]

        for server in [source, target]:
            make_versioned_bucket(server, "copied")
        make_buckets(source, "live")
        fill(source, "copied", SIZE, 0, BACKLOG)
        replicate(source, target)
        turns = [
            (serve(signal.SIGSTOP, 2 * turn), serve(signal.SIGCONT, 2 * turn + 1))
            for turn in range(TURNS)
        ]
        for position, name in enumerate(["PUT", "GET"]):
            kept = statistics.median(busy[position] / calm[position] for calm, busy in turns)
            print(f"while it catches up, {name}s keep {kept:.0%} of their rate")
        left = BACKLOG - target.metrics()["talus_objects"]
        assert left, "the backlog has ended before the turns"
        seconds = duration_s(partial(wait_until, partial(has_all, target), "the copy", 600))
        print(f"{BACKLOG - left:,.0f} versions were sent meanwhile")
        print(f"alone, it sends {left / seconds:,.0f} a second")


if __name__ == "__main__":
    main()
