"""What the benchmarks of Talus alone share."""

import signal
import statistics
import sys
import time
from collections.abc import Callable, Mapping

from loader import load
from servers import Server

KIB = 1 << 10
MIB = 1 << 20
SMALL = 2 * KIB  # Too large for the metadata, so each takes a chunk.
LARGE = 16 * MIB
GIB = 1 << 30
TURNS = 5
MILLION = 1_000_000
HOUR_S = 3600


def fill(server: Server, bucket: str, size: int, first: int, end: int) -> float:
    connections = 8 if size == LARGE else 256
    words = (bucket, size, end - first, connections, HOUR_S, "-f", first)
    return load(server.port, "put", *words)["per_s"]


def make_buckets(server: Server, *names: str) -> None:
    for name in names:
        load(server.port, "mkbucket", name, 0, 1, 1, 30)


def duration_s(action: Callable[[], object]) -> float:
    began = time.monotonic()
    action()
    return time.monotonic() - began


def in_turns(servers: list[Server], measure: Callable[[Server, int], float]) -> str:
    """The median of each, by short turns, so that a machine's moods touch all alike. Each is
    stopped during the others' turns, and so pays for its own compactions."""

    def take_turn(server: Server, turn: int) -> float:
        for each in servers:
            each.send(signal.SIGCONT if each is server else signal.SIGSTOP)
        return measure(server, turn)

    turns = [[take_turn(server, turn) for server in servers] for turn in range(TURNS)]
    for server in servers:
        server.send(signal.SIGCONT)
    first = statistics.median(turn[0] for turn in turns)
    last = statistics.median(turn[-1] for turn in turns)
    return f"{first:,.1f} and {last:,.1f} a second ({last / first:.0%})"


def run_named(benchmarks: Mapping[str, Callable[[], None]], usage: str) -> None:
    """Those on the command line, or else all."""
    if not set(sys.argv[1:]) <= set(benchmarks):
        raise SystemExit(usage)
    for name in sys.argv[1:] or benchmarks:
        benchmarks[name]()
