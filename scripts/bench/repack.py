#!/usr/bin/python3
"""What repack costs one Talus node and its clients.

    make all build/s3load
    corpus.py DIR
    repack.py DIR [NAME...] [--sets dump logs]      (needs boto3)

speed    Uploaded MiB for each CPU-second, and the heap, for each set at once and nightly.
nights   A night's CPU time and writes after 10 nights of a small dump, and after 100.
store    The same beside other data, and beside ten times as much.
noise    The time to pass over what cannot shrink, the first time and the second.
clients  Their rates while repack has a backlog of the first set, against those without repack.
reads    Whole GETs and ranges of 64 KiB, of each set's newest and oldest, before and after repack.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import repack_cost
import repack_rates
from corpus import read_sets

BENCHMARKS: dict[str, Callable[[dict[str, list[Path]]], None]] = {
    "speed": repack_cost.speed,
    "nights": lambda _sets: repack_cost.nights(),
    "store": lambda _sets: repack_cost.store(),
    "noise": lambda _sets: repack_cost.noise(),
    "clients": lambda sets: repack_rates.clients(next(iter(sets.values()))),
    "reads": repack_rates.reads,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus", type=Path, metavar="DIR")
    parser.add_argument("names", nargs="*", metavar="NAME", default=list(BENCHMARKS))
    parser.add_argument("--sets", nargs="+", default=[], help="by default, all in DIR")
    options = parser.parse_args()
    if not set(options.names) <= set(BENCHMARKS):
        parser.error(f"the names are {', '.join(BENCHMARKS)}")
    sets = read_sets(options.corpus, options.sets)
    for name in options.names:
        BENCHMARKS[name](sets)


if __name__ == "__main__":
    main()
