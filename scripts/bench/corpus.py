#!/usr/bin/python3
"""Writes sets of ten near-copies, of the kinds that people keep, to DIR/SET/00 to 09.

    corpus.py DIR [SET...] [--seed N]

By default:
dump      Nightly SQL dumps of a shop. Each night 1% of the orders change, all over the table.
sqlite    The same shop's database file, with two indexes.
releases  Successive releases of TypeScript as plain tar files. Real; needs npm.
logs      Days of JSON request logs. No line repeats, so only compression helps.

By name:
moved     Exports of a heap table. Each night 1% of the rows change, and move.
image     An incompressible image of 128 MiB. Each night 300 scattered sectors are rewritten.
pgbench   pg_dump of pgbench at scale 10, every 5,000 transactions. Real; needs PostgreSQL.
angular   Successive releases of Angular's core as plain tar files. Real; needs npm.
three     Successive releases of three.js as plain tar files. Real; needs npm.

Those that are not real are the same for the same seed. A set that is there is replaced.
"""

import argparse
import random
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import real_sets
import synthetic_sets

SETS: dict[str, Callable[[random.Random, Path], Iterator[bytes]]] = {
    "dump": synthetic_sets.dump,
    "sqlite": synthetic_sets.sqlite,
    "releases": real_sets.typescript,
    "logs": synthetic_sets.logs,
    "moved": synthetic_sets.moved,
    "image": synthetic_sets.image,
    "pgbench": real_sets.pgbench,
    "angular": real_sets.angular,
    "three": real_sets.three,
}
DEFAULT_SETS = ["dump", "sqlite", "releases", "logs"]


def write_set(corpus: Path, name: str, seed: int) -> None:
    """It gets its name only when it is whole."""
    unfinished = corpus / f".{name}"
    unfinished.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        for number, data in enumerate(SETS[name](random.Random(seed), Path(scratch))):
            (unfinished / f"{number:02}").write_bytes(data)
    shutil.rmtree(corpus / name, ignore_errors=True)
    unfinished.rename(corpus / name)


def read_sets(corpus: Path, names: list[str]) -> dict[str, list[Path]]:
    """The files of each, oldest first. No names means all that are there."""
    found = sorted({file.parent.name for file in corpus.glob("[!.]*/00")})
    if missing := [name for name in names or found or DEFAULT_SETS if name not in found]:
        raise SystemExit(f"a set is missing: run corpus.py {corpus} {' '.join(missing)}")
    return {name: sorted((corpus / name).iterdir()) for name in names or found}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus", type=Path, metavar="DIR")
    parser.add_argument("sets", nargs="*", metavar="SET", default=DEFAULT_SETS)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if not set(options.sets) <= set(SETS):
        parser.error(f"the sets are {', '.join(SETS)}")
    for name in options.sets:
        write_set(options.corpus, name, options.seed)


if __name__ == "__main__":
    main()
