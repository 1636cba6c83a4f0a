#!/usr/bin/python3
"""The speed of what Talus offers beside S3.

    make all build/s3load
    features.py [commands] [folders] [events] [kv]      (needs boto3, and kv needs deno)
"""

import os
import re
import signal
import statistics
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

from clients import ask_admin, client
from loader import load
from measuring import GIB, HOUR_S, KIB, LARGE, MILLION, SMALL, TURNS
from measuring import duration_s, fill, in_turns, make_buckets, run_named
from servers import Server, running


def commands() -> None:
    with running("talus", []) as (server,):

        def show(what: str, *words: object) -> None:
            print(f"{what} takes {duration_s(partial(server.talus, *words)):.1f} s")

        backups = server.root / "backups"
        make_buckets(server, "small", "large")
        fill(server, "small", SMALL, 0, 50_000)
        fill(server, "large", LARGE, 0, GIB // LARGE)
        show("status", "admin", "status")
        show("a first backup", "admin", "backup", "--to", backups)
        show("a backup of nothing new", "admin", "backup", "--to", backups)
        server.end(signal.SIGTERM)
        show("fsck", "fsck", "--data", server.folder)
        show("export", "export", "--data", server.folder, "--to", server.root / "out")
        show("restore", "restore", "--from", backups, "--data", server.root / "restored")


def folders() -> None:
    def median_ms(action: Callable[[], object]) -> float:
        return 1000 * statistics.median(duration_s(action) for _ in range(21))

    with running("talus", []) as (server,):
        for bucket, count in [("few", 1000), ("many", MILLION)]:
            make_buckets(server, bucket)
            load(server.port, "put", bucket, 1, count, 256, HOUR_S, "-n")
            ask = partial(ask_admin, server.admin_port, f"/admin/du/{bucket}/")
            assert ask()["objects"] == count
            command_ms = median_ms(partial(server.talus, "admin", "du", bucket))
            print(f"du of {count:,} objects takes {median_ms(ask):.1f} ms,", end=" ")
            print(f"and as a command {command_ms:.0f} ms")
        print(f"starting any command takes {median_ms(partial(server.talus, '--version')):.0f} ms")


def events() -> None:
    puts = 20_000
    with running("talus", []) as (silent,), running("talus", []) as (telling,):

        def put(flags: list[str], first: int, server: Server, turn: int) -> float:
            words = ("bench", 4 * KIB, puts, 32, HOUR_S, "-f", first + turn * puts, *flags)
            return load(server.port, "put", *words)["per_s"]

        for server in [silent, telling]:
            make_buckets(server, "bench")
        telling.talus("admin", "channel", "create", "bench")
        rule = {"QueueArn": "arn:aws:sqs:::bench", "Events": ["s3:ObjectCreated:*"]}
        client(telling.port).put_bucket_notification_configuration(
            Bucket="bench", NotificationConfiguration={"QueueConfigurations": [rule]}
        )
        print("PUTs without and with events:", in_turns([silent, telling], partial(put, [], 0)))
        print("the same in folders:", in_turns([silent, telling], partial(put, ["-n"], MILLION)))
        assert telling.metrics()['talus_channel_messages{channel="bench"}'] == 2 * TURNS * puts


def kv() -> None:
    env = os.environ | {"DENO_KV_ACCESS_TOKEN": "bench", "DENO_NO_UPDATE_CHECK": "1"}
    for nodes in [1, 3]:
        with running("talus", ["--kv-listen", "127.0.0.1:0"], nodes) as (server, *_):
            server.talus("admin", "kv", "create", "bench", "--token", "bench")
            (origin,) = re.findall(r"KV at (\S+)", server.log.read_text())
            script = str(Path(__file__).with_name("kv.js"))
            print(f"nodes: {nodes}", flush=True)
            command = ["deno", "run", "--unstable-kv", "-A", script, f"{origin}/bench"]
            subprocess.run(command, env=env, check=True)


if __name__ == "__main__":
    run_named({"commands": commands, "folders": folders, "events": events, "kv": kv}, __doc__)
