#!/usr/bin/python3
"""Speed and memory of S3 servers, side by side in one run. `make bench` runs it.

    compare.py talus minio seaweedfs garage
    compare.py talus garage --nodes 3

Prints a table of medians, with the first server's ratio to the best of its peers. Two
servers are no peers: `talus-user` is Talus for a user under a bucket policy, and `ceiling` or
`ceiling-epoll` is libmicrohttpd with nothing behind it.
"""

import argparse
import contextlib
import os
import statistics
import subprocess
from dataclasses import dataclass

from loader import load, watching_heap
from servers import CLIENT_ENV, TLS_FLAGS, Server, running, wait_until
from tenant import TENANT_ENV, admit_tenant

KIB = 1 << 10
MIB = 1 << 20
# With these, every page from the lower half of the keys is full.
LISTED_OBJECTS = 3000
PEERS = ("minio", "seaweedfs", "garage")
HEAP = "Peak heap, MiB"
Figures = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Bucket:
    name: str
    object_size: int
    objects_max: int
    options: tuple[str, ...] = ()

    @property
    def uses_tls(self) -> bool:
        return "-t" in self.options


@dataclass(frozen=True)
class Workload:
    label: str
    operation: str
    bucket: Bucket
    connections: int
    follows_repack: bool = False


SMALL = Bucket("small", 4 * KIB, 500_000)
MEDIUM = Bucket("medium", 256 * KIB, 16_000)
LARGE = Bucket("large", 16 * MIB, 256)
TEXT = Bucket("text", 16 * MIB, 256, ("-c",))
TLS_SMALL = Bucket("small", 4 * KIB, 500_000, ("-t",))
TLS_LARGE = Bucket("large", 16 * MIB, 256, ("-t",))
WORKLOADS = [
    Workload("PUT 4 KiB x32", "put", SMALL, 32),
    Workload("GET 4 KiB x32", "get", SMALL, 32),
    Workload("HEAD x32", "head", SMALL, 32),
    Workload("LIST 1000 keys x4", "list", SMALL, 4),
    Workload("DELETE x32", "delete", SMALL, 32),
    Workload("PUT 4 KiB x1", "put", Bucket("serial", 4 * KIB, 500_000), 1),
    Workload("PUT 256 KiB x16", "put", MEDIUM, 16),
    Workload("GET 256 KiB x16", "get", MEDIUM, 16),
    Workload("PUT 16 MiB x8", "put", LARGE, 8),
    Workload("GET 16 MiB x8", "get", LARGE, 8),
    Workload("RANGE 64 KiB x16", "range", LARGE, 16),
    Workload("PUT 256 MiB x1", "put", Bucket("stream", 256 * MIB, 16), 1),
    Workload("PUT 16 MiB x8, signed", "put", Bucket("signed", 16 * MIB, 64, ("-s",)), 8),
    Workload("PUT 16 MiB x8, text", "put", TEXT, 8),
    Workload("GET 16 MiB x8, text", "get", TEXT, 8),
    Workload("GET 16 MiB x8, repacked text", "get", TEXT, 8, follows_repack=True),
    Workload("PUT 4 KiB x32, TLS", "put", TLS_SMALL, 32),
    Workload("GET 4 KiB x32, TLS", "get", TLS_SMALL, 32),
    Workload("PUT 16 MiB x8, TLS", "put", TLS_LARGE, 8),
    Workload("GET 16 MiB x8, TLS", "get", TLS_LARGE, 8),
]


def make_bucket(port: int, bucket: Bucket) -> None:
    """Also waits until it takes writes, which warms the server up."""
    tls = ["-t"] if bucket.uses_tls else []

    def takes_writes() -> bool:
        with contextlib.suppress(subprocess.CalledProcessError):
            return bool(load(port, "put", bucket.name, 1, 8, 8, 30, *tls))
        return False

    load(port, "mkbucket", bucket.name, 0, 1, 1, 30, *tls)
    wait_until(takes_writes, "a first write")


def run_workloads(
    name: str, servers: list[Server], workloads: list[Workload], seconds: float
) -> Figures:
    keys = TENANT_ENV if name == "talus-user" else CLIENT_ENV
    unchecked = ["-u"] if name.startswith("ceiling") else []

    def run(work: Workload, operation: str, objects: int, limit_s: float) -> dict[str, float]:
        words = (work.bucket.name, work.bucket.object_size, objects, work.connections, limit_s)
        return load(servers[0].port, operation, *words, *work.bucket.options, *unchecked, keys=keys)

    def cpu_seconds() -> float:
        return sum(server.cpu_seconds() for server in servers)

    figures = {}
    written: dict[Bucket, int] = {}
    for work in workloads:
        if work.operation == "put":
            make_bucket(servers[0].port, work.bucket)
        if work.operation == "put" and name == "talus-user":
            admit_tenant(servers[0], work.bucket.name)
        if work.operation == "list" and name.startswith("ceiling"):
            continue
        if work.operation == "list" and written[work.bucket] < LISTED_OBJECTS:
            written[work.bucket] = int(run(work, "put", LISTED_OBJECTS, 120)["ops"])
        if work.follows_repack and name.startswith("talus"):
            servers[0].talus("admin", "repack", "run")
        objects = written.get(work.bucket, work.bucket.objects_max)
        cpu_before = cpu_seconds()
        result = run(work, work.operation, objects, seconds)
        result["cpu_us"] = (cpu_seconds() - cpu_before) * 1e6 / result["ops"]
        figures[work.label] = result
        written.setdefault(work.bucket, int(result["ops"]))
    return figures


def measure_once(name: str, options: argparse.Namespace) -> Figures:
    figures: Figures = {}
    heap_mib = 0.0
    for tls in [False, True] if options.nodes == 1 and name in TLS_FLAGS else [False]:
        workloads = [work for work in WORKLOADS if work.bucket.uses_tls == tls]
        workloads = [work for work in workloads if work.bucket.name in options.buckets]
        if workloads:
            with running(name, [], options.nodes, tls) as servers, watching_heap(servers) as heap:
                figures |= run_workloads(name, servers, workloads, options.seconds)
            heap_mib = max(heap_mib, heap.peak_mib)
            # The next server must not pay for this one's writes.
            os.sync()
    return figures | {HEAP: {"mib": heap_mib}}


def measure(name: str, options: argparse.Namespace) -> Figures:
    """SeaweedFS now and then answers 500 after a start, so peers get three tries."""
    for _ in range(2 if name in PEERS else 0):
        with contextlib.suppress(subprocess.CalledProcessError):
            return measure_once(name, options)
    return measure_once(name, options)


def print_table(names: list[str], rounds: list[dict[str, Figures]], shows_cpu: bool) -> None:
    def median(name: str, label: str, figure: str) -> float:
        return statistics.median(each[name][label][figure] for each in rounds)

    def cell(name: str, label: str) -> str:
        if label not in rounds[0][name]:
            return ""
        rate = median(name, label, "per_s")
        cpu = f", {median(name, label, 'cpu_us'):,.0f} us" if shows_cpu else ""
        return f"{rate:,.{0 if rate >= 100 else 1}f} ({median(name, label, 'p99_ms'):,.1f}{cpu})"

    def print_row(*cells: str) -> None:
        print(f"| {cells[0]:28} |", " | ".join(f"{text:>16}" for text in cells[1:]), "|")

    print_row("A second (p99, ms)", *names, "Ratio")
    print_row("---", *["--:"] * (len(names) + 1))
    for label in [label for label in rounds[0][names[0]] if label != HEAP]:
        peers = [name for name in names[1:] if name in PEERS and label in rounds[0][name]]
        best = max((median(name, label, "per_s") for name in peers), default=0)
        ratio = f"{median(names[0], label, 'per_s') / best:.2f}" if best else ""
        print_row(label, *(cell(name, label) for name in names), ratio)
    print_row(HEAP, *(f"{median(name, HEAP, 'mib'):,.0f}" for name in names), "")


def main() -> None:
    buckets = sorted({work.bucket.name for work in WORKLOADS})
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("servers", nargs="+")
    parser.add_argument("--nodes", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=3, help="for each workload")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--buckets", nargs="+", choices=buckets, default=buckets)
    parser.add_argument("--cpu", action="store_true", help="also shows CPU time for a request")
    options = parser.parse_args()
    rounds = [
        {name: measure(name, options) for name in options.servers} for _ in range(options.rounds)
    ]
    print_table(options.servers, rounds, options.cpu)


if __name__ == "__main__":
    main()
