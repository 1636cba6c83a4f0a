#!/usr/bin/python3
"""MiB of disk that each set of a corpus takes. `make bench` runs it.

    corpus.py DIR
    shrink.py DIR talus nightly patch [--sets dump logs]      (needs boto3)

talus      All ten versions go up, and then repack runs.
nightly    Repack runs after each version.
rolling    The same, but only the newest five are kept.
backup     The folder that takes a backup after each night's repack.
emptied    What is left of `nightly` once all is deleted, and repack has run again.
minio, seaweedfs, garage
restic, borg      At their strongest usual setting.
patch      No store but a yardstick: the first version by zstd -9, and each later one by
           zstd --patch-from the one before.
patch-5    The same for the newest five, as the yardstick of `rolling`.

A server must give each file back unchanged. Its whole folder counts, less what it took when empty.
"""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from clients import client
from corpus import read_sets
from measuring import MIB
from repacking import BUCKET, ON_DEMAND, repack, upload_files, verify
from servers import Server, folder_mib, running
from space import FAST_GC

KEPT = 5
GRACE_S = 3  # For deleted chunks to be released, and to outlast the grace of FAST_GC.
QUIET_S = 5  # For the space of replaced copies to return.


@contextmanager
def empty_store(name: str) -> Iterator[tuple[Server, Callable[[], float]]]:
    """Also gives the function that tells what its folder has grown by."""
    with running(name, FAST_GC + ON_DEMAND if name == "talus" else []) as (server,):
        client(server.port).create_bucket(Bucket=BUCKET)
        time.sleep(1)  # A server may still be making its files.
        empty_mib = server.disk_mib()

        def grown_mib() -> float:
            time.sleep(QUIET_S)
            return server.disk_mib() - empty_mib

        yield server, grown_mib


def delete(server: Server, files: list[Path]) -> None:
    for file in files:
        client(server.port).delete_object(Bucket=BUCKET, Key=file.name)
    time.sleep(GRACE_S if files else 0)


def pass_night(server: Server, file: Path, expired: list[Path]) -> None:
    upload_files(server, [file])
    delete(server, expired)
    repack(server)


def at_once(name: str, files: list[Path]) -> float:
    with empty_store(name) as (server, grown_mib):
        upload_files(server, files)
        if name == "talus":
            repack(server)
        verify(server, files)
        return grown_mib()


def nightly(files: list[Path], kept: int) -> float:
    with empty_store("talus") as (server, grown_mib):
        for night, file in enumerate(files):
            pass_night(server, file, [files[night - kept]] if night >= kept else [])
        verify(server, files[-kept:])
        return grown_mib()


def backup(files: list[Path]) -> float:
    with empty_store("talus") as (server, _):
        for file in files:
            pass_night(server, file, [])
            server.talus("admin", "backup", "--to", server.root / "backups")
        return folder_mib(server.root / "backups")


def emptied(files: list[Path]) -> float:
    with empty_store("talus") as (server, grown_mib):
        for file in files:
            pass_night(server, file, [])
        delete(server, files)
        repack(server)
        return grown_mib()


def in_repository(commands: list[list[str]]) -> float:
    with tempfile.TemporaryDirectory(prefix="bench-") as home:
        repository = f"{home}/repository"
        env = {"PATH": os.environ["PATH"], "HOME": home, "BORG_REPO": repository}
        env |= {"RESTIC_REPOSITORY": repository, "RESTIC_PASSWORD": "bench"}
        for argv in commands:
            subprocess.run(argv, env=env, check=True, capture_output=True)
        return folder_mib(Path(repository))


def restic(files: list[Path]) -> float:
    backups = [["restic", "backup", "--compression", "max", str(file)] for file in files]
    return in_repository([["restic", "init"], *backups])


def borg(files: list[Path]) -> float:
    backups = [["borg", "create", "-C", "zstd,9", f"::{file.name}", str(file)] for file in files]
    return in_repository([["borg", "init", "-e", "none"], *backups])


def patches(files: list[Path]) -> float:
    bases: list[list[str]] = [[], *([f"--patch-from={file}"] for file in files)]
    runs = (["zstd", "-qc", "-9", *base, str(file)] for base, file in zip(bases, files))
    return sum(len(subprocess.check_output(run, stderr=subprocess.DEVNULL)) for run in runs) / MIB


COLUMNS: dict[str, Callable[[list[Path]], float]] = {
    **{name: partial(at_once, name) for name in ["talus", "minio", "seaweedfs", "garage"]},
    "nightly": lambda files: nightly(files, len(files)),
    "rolling": lambda files: nightly(files, KEPT),
    "backup": backup,
    "emptied": emptied,
    "restic": restic,
    "borg": borg,
    "patch": patches,
    "patch-5": lambda files: patches(files[-KEPT:]),
}


def print_row(name: str, *cells: str) -> None:
    print(f"| {name:8} |", " | ".join(f"{text:>8}" for text in cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus", type=Path, metavar="DIR")
    parser.add_argument("columns", nargs="+", choices=COLUMNS, metavar="COLUMN")
    parser.add_argument("--sets", nargs="+", default=[], help="by default, all in DIR")
    options = parser.parse_args()
    sets = read_sets(options.corpus, options.sets)
    # Garage's multipart checksum fails boto3's check; verify() compares the bytes itself.
    os.environ["AWS_RESPONSE_CHECKSUM_VALIDATION"] = "when_required"
    print_row("MiB", "uploaded", *options.columns)
    print_row("---", *["--:"] * (len(options.columns) + 1))
    for name, files in sets.items():
        sizes = [sum(file.stat().st_size for file in files) / MIB]
        sizes += [COLUMNS[column](files) for column in options.columns]
        print_row(name, *(f"{size:.1f}" for size in sizes))


if __name__ == "__main__":
    main()
