#!/usr/bin/python3
"""How one Talus node holds up as it fills.

    make all build/s3load
    growth.py [objects] [deletes] [versions] [hot-key] [bytes] [collection] [reuse] [crowd]

It needs boto3.
"""

import os
import resource
import signal
import statistics
import time
from functools import partial

from clients import client
from loader import load, watching_heap
from measuring import GIB, HOUR_S, KIB, LARGE, MIB, MILLION, SMALL, TURNS
from measuring import duration_s, fill, in_turns, make_buckets, run_named
from servers import Server, running, spawn_talus, wait_until

RECLAIMED = "talus_gc_reclaimed_chunks_total"


def restart_s(server: Server, number: signal.Signals, *flags: str) -> float:
    server.end(number)
    began = time.monotonic()
    spawn_talus(server, list(flags), server)
    wait_until(server.is_ready, "a restart")
    return time.monotonic() - began


def objects() -> None:
    size = 1100  # Too large for the metadata, and ten million fit the page cache of 24 GiB.
    puts = 20_000  # Enough for several compactions in all.
    with running("talus", []) as (few,), running("talus", []) as (many,):
        counts = {few: 200_000, many: 10 * MILLION}

        def put(server: Server, turn: int) -> float:
            first = ("-f", counts[server] + turn * puts)
            return load(server.port, "put", "bench", size, puts, 32, HOUR_S, *first)["per_s"]

        def read(operation: str, connections: int, server: Server, _turn: int) -> float:
            words = ("bench", size, counts[server], connections, 2)
            return load(server.port, operation, *words)["per_s"]

        for server, count in counts.items():
            make_buckets(server, "bench")
            with watching_heap([server]) as heap:
                # s3load dates all requests of a run alike, and a signature lasts 15 minutes.
                for first in range(0, count, MILLION):
                    fill(server, "bench", size, first, min(first + MILLION, count))
            print(f"{count:,} objects: peak heap {heap.peak_mib:.0f} MiB")
        for part in ["meta", "index"]:
            print(f"an object takes {many.disk_mib(part) * MIB / counts[many]:.0f} B of {part}/")
        print("PUTs:", in_turns([few, many], put))
        print("GETs:", in_turns([few, many], partial(read, "get", 32)))
        print("pages:", in_turns([few, many], partial(read, "list", 4)))
        for server, count in counts.items():
            print(f"{count:,} objects: a start after kill -9 takes", end=" ")
            print(f"{restart_s(server, signal.SIGKILL):.2f} s")


def deletes() -> None:
    """s3load's keys are random hex digits, so each digit is a delimiter that makes many groups."""
    kept = 2000

    def page_ms(*words: object) -> float:
        return load(server.port, "page", "bench", 0, 1, 1, 1, *words)["p50_ms"]

    with running("talus", []) as (server,):
        make_buckets(server, "bench")
        fill(server, "bench", 0, 0, MILLION + kept)
        print(f"a page of a million keys takes {page_ms():.1f} ms")
        print(f"with a delimiter it takes {page_ms('-d', '0'):.1f} ms")
        load(server.port, "delete", "bench", 0, MILLION, 256, HOUR_S)
        first_ms = load(server.port, "page", "bench", 0, 1, 1, 1, "-o")["p50_ms"]
        print(f"right after a million deletes it takes {first_ms:.1f} ms")
        time.sleep(2)
        print(f"two seconds later it takes {page_ms():.1f} ms")


def make_versioned_bucket(server: Server, name: str) -> None:
    make_buckets(server, name)
    enabled = {"Status": "Enabled"}
    client(server.port).put_bucket_versioning(Bucket=name, VersioningConfiguration=enabled)


def versions() -> None:
    def page_ms() -> float:
        return 1000 * min(
            duration_s(partial(s3.list_objects_v2, Bucket="marked", MaxKeys=1)) for _ in range(5)
        )

    with running("talus", []) as (server,):
        s3 = client(server.port)
        for bucket, step in [("newest-first", 1), ("oldest-first", -1)]:
            make_versioned_bucket(server, bucket)
            load(server.port, "put", bucket, 1, 10_000, 32, HOUR_S, "-k")
            pages = s3.get_paginator("list_object_versions").paginate(Bucket=bucket)
            named = list(pages.search("Versions[].{Key: Key, VersionId: VersionId}"))[::step]
            batches = [{"Objects": named[at : at + 1000]} for at in range(0, len(named), 1000)]
            seconds = [
                duration_s(partial(s3.delete_objects, Bucket=bucket, Delete=batch))
                for batch in batches
            ]
            print(f"{bucket}: 1,000 deletes take {seconds[0]:.2f} s, and last {seconds[-1]:.2f} s")

        make_versioned_bucket(server, "marked")
        fill(server, "marked", 0, 0, 100_000)
        print(f"a page of one key takes {page_ms():.1f} ms")
        load(server.port, "delete", "marked", 0, 100_000, 256, HOUR_S)
        print(f"right after 100,000 delete markers it takes {page_ms():.1f} ms")
        time.sleep(2)
        print(f"two seconds later it takes {page_ms():.1f} ms")


def hot_key() -> None:
    def put(bucket: str, turn: int, *options: str) -> dict[str, float]:
        first = ("-f", turn * MILLION)
        return load(server.port, "put", bucket, 4 * KIB, MILLION, 32, 0.5, *first, *options)

    with running("talus", []) as (server,):
        make_buckets(server, "plain")
        make_versioned_bucket(server, "versioned")
        for number, bucket in enumerate(["plain", "versioned"]):
            firsts = range(100 * number, 100 * number + 4 * TURNS, 2)
            turns = [(put(bucket, turn), put(bucket, turn + 1, "-k")) for turn in firsts]
            for figure in ["per_s", "p99_ms"]:
                ratio = statistics.median(one[figure] / many[figure] for many, one in turns)
                print(f"{bucket}: one key has {ratio:.2f} times the {figure} of distinct keys")


def evict(server: Server) -> None:
    """Restarts the node with none of its files in the page cache."""
    server.end(signal.SIGTERM)
    for path in server.folder.rglob("*"):
        if path.is_file():
            with open(path, "rb") as file:
                os.fdatasync(file)
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    server.start_again()
    wait_until(server.is_ready, "a restart")


def stored_bytes() -> None:
    timed = 24
    with running("talus", []) as (little,), running("talus", []) as (much,):
        counts = {little: 2 * GIB // LARGE, much: 20 * GIB // LARGE}

        def put(server: Server, turn: int) -> float:
            first = counts[server] + turn * timed
            return fill(server, "bench", LARGE, first, first + timed)

        def get(server: Server, turn: int) -> float:
            words = ("bench", LARGE, timed, 8, HOUR_S, "-o", "-f", turn * timed)
            return load(server.port, "get", *words)["per_s"]

        for server, count in counts.items():
            make_buckets(server, "bench")
            fill(server, "bench", LARGE, 0, count)
            evict(server)
        for part in ["meta", "index"]:
            print(f"a TiB of large objects takes {much.disk_mib(part) / 20:.1f} GiB of {part}/")
        print("cold GETs:", in_turns([little, much], get))
        print("warm GETs:", in_turns([little, much], get))
        for server in counts:
            evict(server)
        print("PUTs:", in_turns([little, much], put))


def await_reclaimed(server: Server, count: float) -> None:
    def is_done() -> bool:
        time.sleep(0.5)
        return server.metrics().get(RECLAIMED, 0) >= count

    wait_until(is_done, "the sweep", 300)


def collection() -> None:
    """A node with a backlog is sent the same load with its sweeps on and off."""
    total = MILLION + 100_000
    sweeping = ("--gc-grace", "1s", "--gc-interval", "100ms")
    waiting = ("--gc-grace", "1d", "--gc-interval", "1d")
    with running("talus", list(waiting)) as (server,):

        def foreground(flags: tuple[str, ...], number: int) -> tuple[float, float]:
            restart_s(server, signal.SIGTERM, *flags)
            # The first requests after a start are slower, which would blur the comparison.
            load(server.port, "put", "live", 0, MILLION, 32, 3)
            first = ("-f", (number + 2) * MILLION)
            put = load(server.port, "put", "live", SMALL, MILLION, 32, 3, *first)
            get = load(server.port, "get", "live", SMALL, int(put["ops"]), 32, 3, *first)
            return put["per_s"], get["per_s"]

        make_buckets(server, "dead", "live")
        fill(server, "dead", SMALL, 0, total)
        load(server.port, "delete", "dead", SMALL, total, 256, HOUR_S)
        turns = [
            (foreground(waiting, 2 * turn), foreground(sweeping, 2 * turn + 1))
            for turn in range(TURNS)
        ]
        for position, name in enumerate(["PUT", "GET"]):
            kept = statistics.median(busy[position] / calm[position] for calm, busy in turns)
            print(f"during a sweep {name}s keep {kept:.0%} of their rate")
        restart_s(server, signal.SIGTERM, *waiting)
        backlog = server.metrics()["talus_gc_queue_depth"]
        restart_s(server, signal.SIGTERM, *sweeping)
        with watching_heap([server]) as heap:
            seconds = duration_s(partial(await_reclaimed, server, backlog))
        print(
            f"alone, a sweep reclaims {backlog:,.0f} chunks at {backlog / seconds:,.0f} a second, "
            f"with a peak heap of {heap.peak_mib:.0f} MiB"
        )


def reuse() -> None:
    count = 64
    huge = 5 * GIB
    with running("talus", []) as (server,):
        make_buckets(server, "first", "again", "huge")
        fill(server, "first", LARGE, 0, count)
        before = server.written_bytes()
        rate = fill(server, "again", LARGE, 0, count)
        share = (server.written_bytes() - before) / (count * LARGE)
        print(f"stored content takes {rate:.1f} PUTs a second, which write {share:.2%} of it")
        load(server.port, "put", "huge", huge, 1, 1, HOUR_S)
        s3 = client(server.port)
        (listed,) = s3.list_objects_v2(Bucket="huge")["Contents"]
        source = {"Bucket": "huge", "Key": listed["Key"]}
        seconds = duration_s(partial(s3.copy_object, Bucket="again", Key="copy", CopySource=source))
        assert s3.head_object(Bucket="again", Key="copy")["ContentLength"] == huge
        print(f"a copy of 5 GiB takes {seconds:.2f} s")


def crowd() -> None:
    connections = 1000
    _, files_max = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (files_max, files_max))
    with running("talus", []) as (server,):
        for size in [4 * KIB, 256 * KIB, MIB]:
            bucket = f"of-{size}"
            make_buckets(server, bucket)
            count = MILLION
            for operation in ["put", "get"]:
                with watching_heap([server]) as heap:
                    result = load(server.port, operation, bucket, size, count, connections, 4)
                count = min(count, int(result["ops"]))
                print(
                    f"{connections} connections {operation.upper()} {size // KIB} KiB "
                    f"{result['per_s']:,.0f} times a second, with a peak heap of "
                    f"{heap.peak_mib:.0f} MiB"
                )


BENCHMARKS = {
    "objects": objects,
    "deletes": deletes,
    "versions": versions,
    "hot-key": hot_key,
    "bytes": stored_bytes,
    "collection": collection,
    "reuse": reuse,
    "crowd": crowd,
}

if __name__ == "__main__":
    run_named(BENCHMARKS, __doc__)
