"""What repack takes of the server's CPU, memory and disk."""

import random
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from loader import watching_heap
from measuring import GIB, LARGE, MIB, duration_s, fill, make_buckets
from repacking import BUCKET, ON_DEMAND, repack, repack_status, repacking_on_demand, restart
from repacking import upload, upload_files, verify
from servers import Server, running, wait_until
from synthetic_sets import disguised, dump

SMALL_DUMP_ORDERS = 30_000
NIGHTS = 10
OTHER_DUMPS = 20
TICK_S = 0.01  # CPU time is counted in these.
IN_BACKGROUND = ["--repack-after", "1s"]
DROP_S = 5  # For the copies in packs to be dropped, and their space to return.


@dataclass(frozen=True)
class Cost:
    uploaded_mib: float
    seconds: float
    cpu_s: float
    written_mib: float


def timed_repack(
    server: Server, uploaded_bytes: int, how: Callable[[Server], None] = repack
) -> Cost:
    cpu_before, written_before = server.cpu_seconds(), server.written_bytes()
    seconds = duration_s(partial(how, server))
    written_mib = (server.written_bytes() - written_before) / MIB
    return Cost(uploaded_bytes / MIB, seconds, server.cpu_seconds() - cpu_before, written_mib)


def speed_of(batches: list[list[Path]]) -> str:
    """Repack runs after each batch."""
    costs = []
    heaps = []
    with repacking_on_demand() as server:
        for files in batches:
            upload_files(server, files)
            # Else repack could hide in the heap that the uploads have freed.
            restart(server, ON_DEMAND)
            time.sleep(0.5)  # A start checks every count.
            calm_mib = server.heap_mib()
            with watching_heap([server]) as heap:
                costs.append(timed_repack(server, sum(file.stat().st_size for file in files)))
            peak_mib = max(heap.peak_mib, server.heap_mib())
            heaps.append((peak_mib - calm_mib, peak_mib))
        verify(server, [file for files in batches for file in files])
    mib = sum(cost.uploaded_mib for cost in costs)
    rise_mib, peak_mib = max(heaps)
    return (
        f"{mib / max(TICK_S, sum(cost.cpu_s for cost in costs)):,.0f} MiB a CPU-second, "
        f"{mib / sum(cost.seconds for cost in costs):,.0f} MiB a second; "
        f"the heap rises by {rise_mib:.0f} MiB, to {peak_mib:.0f}"
    )


def speed(sets: dict[str, list[Path]]) -> None:
    for name, files in sets.items():
        print(f"{name}, at once:", speed_of([files]))
        print(f"{name}, nightly:", speed_of([[file] for file in files]))


def small_dumps(count: int) -> Iterator[bytes]:
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        yield from dump(random.Random(1), Path(scratch), SMALL_DUMP_ORDERS, count)


@contextmanager
def repacking_in_background() -> Iterator[Server]:
    with running("talus", IN_BACKGROUND) as (server,):
        make_buckets(server, BUCKET)
        yield server


def await_background(server: Server) -> None:
    time.sleep(2)
    wait_until(lambda: not repack_status(server)["waiting_bytes"], "repack")
    time.sleep(DROP_S)


def night_cost(server: Server, night: int, data: bytes) -> Cost:
    """Not by `repack run`, which also does the weekly purge of all metadata."""
    upload(server, f"night-{night}", data)
    return timed_repack(server, len(data), await_background)


def show_growth(cases: dict[str, list[Cost]]) -> None:
    """The dump grows as the nights pass, so the ratios are for an uploaded MiB."""
    shares = []
    for label, costs in cases.items():
        mib = sum(cost.uploaded_mib for cost in costs)
        cpu_s = max(TICK_S, sum(cost.cpu_s for cost in costs))
        written_mib = sum(cost.written_mib for cost in costs)
        print(
            f"{label}: a night of {mib / NIGHTS:.1f} MiB takes {cpu_s / NIGHTS:.3f} CPU-seconds, "
            f"and writes {written_mib / NIGHTS:.2f} MiB"
        )
        shares.append((cpu_s / mib, written_mib / mib))
    cpu, written = (f"{last / first:.2f}" if first else "-" for first, last in zip(*shares))
    print(f"for each uploaded MiB, that is {cpu} times the CPU time and {written} times the writes")


def nights() -> None:
    costs = []
    with repacking_in_background() as server:
        for night, data in enumerate(small_dumps(10 * NIGHTS)):
            if NIGHTS <= night < 9 * NIGHTS:
                upload(server, f"night-{night}", data)
                repack(server)
            else:
                costs.append(night_cost(server, night, data))
    show_growth({f"{NIGHTS} nights": costs[:NIGHTS], f"{10 * NIGHTS} nights": costs[NIGHTS:]})


def store() -> None:
    """The other data is in the same bucket, and repacked."""
    dumps = list(small_dumps(NIGHTS))
    with repacking_in_background() as little, repacking_in_background() as much:
        counts = {little: OTHER_DUMPS, much: 10 * OTHER_DUMPS}
        for server, count in counts.items():
            for number in range(count):
                upload(server, f"other-{number}", disguised(dumps[0], number))
            repack(server)
        turns = [[night_cost(server, *night) for server in counts] for night in enumerate(dumps)]
    labels = [f"beside {count * len(dumps[0]) / MIB:,.0f} MiB" for count in counts.values()]
    show_growth({label: list(costs) for label, costs in zip(labels, zip(*turns))})


def noise() -> None:
    with repacking_on_demand() as server:
        fill(server, BUCKET, LARGE, 0, GIB // LARGE)
        for run in ["first", "second"]:
            before = repack_status(server)["examined_bytes"]
            cost = timed_repack(server, GIB)
            examined_mib = (repack_status(server)["examined_bytes"] - before) / MIB
            print(
                f"1 GiB of noise, {run} run: {cost.seconds:.2f} s, {cost.cpu_s:.2f} CPU-seconds, "
                f"{examined_mib:,.0f} MiB examined, {cost.written_mib:,.1f} MiB written"
            )
