"""The rates that clients get during repack, and after it."""

import itertools
import statistics
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from loader import load
from measuring import KIB, LARGE, MIB, MILLION, TURNS, fill, in_turns, make_buckets
from reader import Reader
from repacking import BUCKET, ON_DEMAND, repack, repack_status, repacking_on_demand, restart
from repacking import upload, upload_files, verify
from servers import Server
from synthetic_sets import disguised

EAGER = ["--repack-after", "0s"]
BACKLOG = 768 * MIB  # More than repack does in a turn, unless it hardly yields.
SMALL_OBJECTS = 10_000
LARGE_OBJECTS = 8
TURN_S = 2
RANGE = 64 * KIB
# s3load's words, but for the seconds.
WORKLOADS = {
    "GET 4 KiB x32": ("get", "small", 4 * KIB, SMALL_OBJECTS, 32),
    "GET 16 MiB x8": ("get", "large", LARGE, LARGE_OBJECTS, 8),
    "PUT 4 KiB x32": ("put", "small", 4 * KIB, MILLION, 32),
}


def endless_versions(files: list[Path]) -> Iterator[tuple[str, bytes]]:
    """Keys and contents: the set over and over, each time in a new disguise."""
    for number in itertools.count():
        for file in files:
            yield f"{number}/{file.name}", disguised(file.read_bytes(), number)


def top_backlog_up(server: Server, versions: Iterator[tuple[str, bytes]]) -> None:
    missing = BACKLOG - repack_status(server)["waiting_bytes"]
    while missing > 0:
        key, data = next(versions)
        upload(server, key, data)
        missing -= len(data)


def take_turn(server: Server, flags: list[str], number: int) -> tuple[dict[str, float], float]:
    """The rate of each workload, and the MiB that repack examined in a second meanwhile."""
    restart(server, flags)
    # A start checks every count, and repack needs a moment to begin.
    load(server.port, *WORKLOADS["GET 4 KiB x32"], 2)
    examined_before, began = repack_status(server)["examined_bytes"], time.monotonic()
    rates = {}
    for label, words in WORKLOADS.items():
        first = (number + 1) * MILLION if words[0] == "put" else 0
        rates[label] = load(server.port, *words, TURN_S, "-f", first)["per_s"]
    status = repack_status(server)
    if not status["waiting_bytes"]:
        print("the backlog ran out during a turn, so the rates are too high")
    return rates, (status["examined_bytes"] - examined_before) / MIB / (time.monotonic() - began)


def clients(files: list[Path]) -> None:
    """One node with a backlog of these files is restarted with repack off and on. Stopping one
    of two nodes by turns would upset the clock by which repack yields."""
    versions = endless_versions(files)
    turns = []
    with repacking_on_demand() as server:
        make_buckets(server, "small", "large")
        fill(server, "small", 4 * KIB, 0, SMALL_OBJECTS)
        fill(server, "large", LARGE, 0, LARGE_OBJECTS)
        repack(server)
        for turn in range(TURNS):
            restart(server, ON_DEMAND)
            top_backlog_up(server, versions)
            calm, _ = take_turn(server, ON_DEMAND, 2 * turn)
            busy, pace = take_turn(server, EAGER, 2 * turn + 1)
            turns.append((calm, busy, pace))
    for label in WORKLOADS:
        kept = sorted(busy[label] / calm[label] for calm, busy, _ in turns)
        print(
            f"during repack {label} keeps {statistics.median(kept):.0%} of its rate "
            f"({kept[0]:.0%} to {kept[-1]:.0%})"
        )
    print(f"meanwhile it examines {statistics.median(turn[2] for turn in turns):.1f} MiB a second")


def whole_mib(file: Path, server: Server, _turn: int) -> float:
    reader = Reader(server.port, BUCKET, file.name)
    return reader.per_second(reader.size, 1, 1) * reader.size / MIB


def ranges(file: Path, server: Server, _turn: int) -> float:
    return Reader(server.port, BUCKET, file.name).per_second(RANGE, 4, 1)


def reads(sets: dict[str, list[Path]]) -> None:
    """Two nodes hold the same set, and the second has repacked it."""
    for name, files in sets.items():
        with repacking_on_demand() as landed, repacking_on_demand() as repacked:
            for server in [landed, repacked]:
                upload_files(server, files)
            repack(repacked)
            for server in [landed, repacked]:
                verify(server, files)
            for age, file in [("newest", files[-1]), ("oldest", files[0])]:
                for what, measure in [("MiB of whole GETs x1", whole_mib), ("ranges x4", ranges)]:
                    rates = in_turns([landed, repacked], partial(measure, file))
                    print(f"{name}, {age}, {what}, before and after:", rates)
