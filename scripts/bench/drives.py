#!/usr/bin/python3
"""Six drives in one node: disk and speed, beside one drive and MinIO. `make bench` runs it.

The drives are folders on one file system, so the figures show what the software costs, and not what
six disks add. The data does not compress. Talus has repacked it before it is measured or read.
"""

import argparse
import os
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from compare import Bucket, make_bucket
from loader import load
from servers import Server, folder_mib, prepared, start_minio_on, start_talus, wait_until

KIB = 1 << 10
MIB = 1 << 20
DRIVES = 6
SMALL = Bucket("small", 24 * KIB, 8192)
LARGE = Bucket("large", 16 * MIB, 48)
READS = [("get", SMALL, 32), ("get", LARGE, 8), ("range", LARGE, 16)]
LABELS = {SMALL: "24 KiB", LARGE: "16 MiB"}
Figures = dict[str, dict[str, list[float]]]


@dataclass
class Contender:
    name: str
    server: Server
    drives: list[Path]

    @property
    def is_talus(self) -> bool:
        return self.name.startswith("Talus")

    def disk_mib(self) -> float:
        return sum(map(folder_mib, self.drives or [self.server.folder]))


def start(name: str, server: Server) -> Contender:
    count = 0 if name == "Talus, one drive" else DRIVES
    contender = Contender(name, server, [server.root / f"drive{i}" for i in range(count)])
    if contender.is_talus:
        flags = [f"--drive={drive}" for drive in contender.drives]
        start_talus(server, [*flags, "--gc-grace", "0", "--repair-rate", "100GiB"], server)
    else:
        parity = {"MINIO_STORAGE_CLASS_STANDARD": "EC:2"} if "EC:2" in name else {}
        start_minio_on(server, contender.drives, [], parity)
    return contender


def fill(contender: Contender, figures: Figures) -> None:
    server = contender.server
    for bucket, connections in [(SMALL, 32), (LARGE, 8)]:
        before_mib = contender.disk_mib()
        meta_mib = server.disk_mib("meta") if contender.is_talus else 0
        make_bucket(server.port, bucket)
        words = (bucket.name, bucket.object_size, bucket.objects_max, connections, 600)
        rate = load(server.port, "put", *words)["per_s"]
        figures[f"PUT {LABELS[bucket]} x{connections}"][contender.name].append(rate)
        if contender.is_talus:
            server.talus("admin", "repack", "run")
        data_mib = bucket.object_size * bucket.objects_max / MIB
        ratio = (contender.disk_mib() - before_mib) / data_mib
        figures[f"Disk over data, {LABELS[bucket]}"][contender.name].append(ratio)
    if contender.is_talus:
        size_mib = server.disk_mib("meta") - meta_mib
        figures["Metadata, MiB a GiB of 16 MiB"][contender.name].append(size_mib * 1024 / data_mib)
    os.sync()


def read(contenders: list[Contender], suffix: str, figures: Figures, rounds: int) -> None:
    """The turns are short, so that a machine's moods touch all alike. The first rounds fill the
    page cache, and do not count."""
    for number in range(-2, rounds):
        for operation, bucket, connections in READS:
            size = "64 KiB" if operation == "range" else LABELS[bucket]
            label = f"{operation.upper()} {size} x{connections}{suffix}"
            words = (bucket.name, bucket.object_size, bucket.objects_max, connections, 0.5)
            for contender in contenders:
                rate = load(contender.server.port, operation, *words)["per_s"]
                figures[label][contender.name] += [rate] if number >= 0 else []


def lose_two(contender: Contender) -> None:
    """A file takes each folder's place, so that MinIO cannot heal into it."""
    for drive in contender.drives[:2]:
        drive.rename(drive.with_suffix(".lost"))
        drive.touch()


def rebuild(contender: Contender, figures: Figures) -> None:
    lost = contender.drives[:2]
    lost_mib = sum(folder_mib(drive.with_suffix(".lost") / "packs") for drive in lost)
    began = time.monotonic()
    for drive in lost:
        drive.unlink()
        contender.server.talus("admin", "drive", "replace", drive)

    def is_healed() -> bool:
        return contender.server.metrics().get('talus_failures_survived{kind="drive"}') == 2

    wait_until(is_healed, "a rebuild", 600)
    figures["Rebuilding two, MiB"][contender.name].append(lost_mib / (time.monotonic() - began))


def print_table(names: list[str], figures: Figures) -> None:
    def cell(values: list[float]) -> str:
        median = statistics.median(values) if values else 0
        return f"{median:,.{0 if median >= 100 else 2 if median < 10 else 1}f}" if values else ""

    def print_row(first: str, make: Callable[[str], str]) -> None:
        print(f"| {first:30} |", " | ".join(f"{make(name):>17}" for name in names), "|")

    print_row("A second", str)
    print_row("---", lambda _: "--:")
    for label, row in figures.items():
        print_row(label, lambda name: cell(row[name]))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--rounds", type=int, default=11, help="of each read")
    parser.add_argument("--without-minio", action="store_true")
    options = parser.parse_args()
    names = ["Talus, one drive", "Talus, six drives"]
    names += [] if options.without_minio else ["MinIO, EC:2", "MinIO, default"]
    figures: Figures = defaultdict(lambda: defaultdict(list))
    with prepared(len(names)) as servers:
        contenders = [start(name, server) for name, server in zip(names, servers)]
        for contender in contenders:
            fill(contender, figures)
        read(contenders, "", figures, options.rounds)
        for contender in contenders:
            lose_two(contender)
        read(contenders, ", two lost", figures, options.rounds)
        rebuild(contenders[1], figures)
    print_table(names, figures)


if __name__ == "__main__":
    main()
