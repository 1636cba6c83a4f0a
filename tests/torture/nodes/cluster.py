"""The nodes of a run: starting and stopping them, and waiting for them.

Only the main thread calls these methods. Every wait also watches for nodes that die and for what
the clients have found.
"""

import random
import signal
import socket
import time
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from node import FAST_GC

from .member import PEER_PORT, Member
from ..violation import Violation

PATIENCE_S = 90
COPIES = 3
PARITY = 2
HOUR_S = 3600
# Two wrong clocks differ by less than a day, so lifecycle has no excuse to act early.
CLOCK_ERROR_S_MAX = 11 * HOUR_S
RECLAIMED = "talus_gc_reclaimed_chunks_total"
WRITTEN = "talus_repack_written_bytes_total"
REWRITTEN = "talus_repack_rewritten_bytes_total"
COUNTERS = [
    RECLAIMED,
    WRITTEN,
    REWRITTEN,
    "talus_state_transfers_total",
    "talus_degraded_writes_total",
    "talus_checksum_mismatches_total",
    "talus_corrupt_reads_total",
]
# At the default pace, repack would rest for the clients nearly all the time.
BUSY_GC = [*FAST_GC, "--repack-after", "0s", "--gc-pace", "70"]
START = time.monotonic()


def now() -> float:
    """Seconds since the run began."""
    return time.monotonic() - START


def reserve_subnet() -> tuple[str, socket.socket]:
    """A /24 of loopback that no other run uses, for as long as the socket is open."""
    for number in range(1, 255):
        claim = socket.socket()
        try:
            claim.bind((f"127.77.{number}.254", PEER_PORT))
            return f"127.77.{number}", claim
        except OSError:
            claim.close()
    raise OSError(f"port {PEER_PORT} is in use on loopback")


class Cluster:
    def __init__(
        self, folder: Path, size: int, drives: int, log_retention: str, sabotage: str | None
    ):
        self.folder = folder
        self.usual_size = size
        self.usual_drives = drives  # Of each node.
        self.log_retention = log_retention
        self.sabotage = sabotage
        self.subnet, self.claim = reserve_subnet()
        self.gc_flags = BUSY_GC
        self.members: list[Member] = []
        self.members_made = 0
        self.violations: list[Violation] = []  # Any thread may add one.
        self.figures: Counter[str] = Counter()
        self.last_counters: dict[Member, dict[str, float]] = {}

    @property
    def has_peers(self) -> bool:
        return self.usual_size > 1

    def say(self, text: str) -> None:
        print(f"{now():7.2f} {text}", flush=True)
        for member in self.members:
            member.note(f"{now():.2f} {text}")

    def others(self, *members: Member) -> list[Member]:
        return [member for member in self.members if member not in members]

    def add_member(self) -> Member:
        self.members_made += 1
        member = Member(self.folder, self.subnet, self.members_made, self.usual_drives)
        self.members = [*self.members, member]
        self.start([member])
        return member

    def start(self, members: Iterable[Member]) -> None:
        """Those of them that are down."""
        for member in members:
            flags = [*self.gc_flags, "--disk-reserve", "16MiB"]
            flags += ["--lifecycle-interval", "500ms", "--behind-tls-proxy"]
            if self.usual_drives:
                flags += ["--heal-after", "3s"]
            if self.has_peers:
                flags += ["--peer-listen", member.peer_address]
                flags += ["--log-retention", self.log_retention]
            if self.others(member):
                flags += ["--join", ",".join(other.peer_address for other in self.others(member))]
            if member.process is None:
                member.start(flags, self.sabotage)

    def reap(self, member: Member, *expected: int) -> None:
        status = member.reap()
        self.last_counters.pop(member, None)
        if status not in (*expected, *member.allowed_exits):
            raise Violation("exit", f"{member} exited with {status}:\n{member.last_lines()}")

    def kill(self, members: list[Member]) -> None:
        running = [member for member in members if member.process]
        for member in running:
            member.send(signal.SIGKILL)
        for member in running:
            self.reap(member, -signal.SIGKILL)

    def cut_power(self, members: list[Member], rng: random.Random | None) -> None:
        self.kill(members)
        for member in members:
            self.figures["unsynced changes at power cuts"] += member.disk.lose_power(rng)

    def await_exit(self, members: list[Member]) -> None:
        """With the status 0."""
        for member in members:
            member.allowed_exits.add(0)
        self.wait_until(lambda: not any(each.process for each in members), f"{members} exit")
        for member in members:
            member.allowed_exits.discard(0)

    def terminate(self, members: list[Member]) -> None:
        for member in members:
            member.send(signal.SIGTERM)
        self.await_exit(members)

    def kill_processes(self) -> None:
        for member in self.members:
            if member.process:
                member.process.kill()
                member.process.wait()

    def watch(self) -> None:
        for member in self.members:
            if member.exit_status() is not None:
                self.reap(member)
        if self.violations:
            raise self.violations[0]

    def sleep(self, seconds: float) -> None:
        deadline = now() + seconds
        while now() < deadline:
            self.watch()
            time.sleep(min(0.05, seconds))

    def wait_until(self, holds: Callable[[], object], what: str, seconds: int = PATIENCE_S) -> None:
        deadline = now() + seconds
        while not holds():
            if now() > deadline:
                raise Violation("stuck", f"waited {seconds} s in vain until {what}")
            self.sleep(0.05)

    def await_ready(self) -> None:
        for member in self.members:
            self.wait_until(member.is_ready, f"{member} is ready")

    def rows(self, asked: Member) -> list[dict[str, Any]]:
        """The members, as that node sees them."""
        return list((asked.ask_json("/admin/nodes") or {"nodes": []})["nodes"])

    def is_repaired(self) -> bool:
        rows = self.rows(self.members[0])
        addresses = sorted(member.peer_address for member in self.members)
        return sorted(row["address"] for row in rows) == addresses and all(
            row["state"] == "active"
            and row["up"]
            and not row["repair_pending"]
            and not row["under_replicated_chunks"]
            for row in rows
        )

    def is_protected(self, member: Member) -> bool:
        """The run takes the node's word for it, so a status that promises too much loses data."""
        status = member.ask_json("/admin/status")
        return bool(
            status
            and status["protection"]["drive_failures_survived"] == PARITY
            and not status["drives_not_in_order"]
            and not any(status["healing"].values())
            and member.metrics().get("talus_repair_pending") == 0
        )

    def await_repair(self) -> None:
        """Until all copies and shards are there, so that some may be destroyed."""
        self.await_ready()
        try:
            if self.has_peers:
                self.wait_until(self.is_repaired, "repair is done")
            if self.usual_drives:
                self.wait_until(
                    lambda: all(map(self.is_protected, self.members)), "protection is full"
                )
        except Violation:
            print(*self.rows(self.members[0]), sep="\n")
            print(*(member.ask_json("/admin/status") for member in self.members), sep="\n")
            raise

    def leader(self) -> Member | None:
        for member in self.members:
            if not member.is_paused and member.metrics().get('talus_raft_role{role="leader"}'):
                return member
        return None

    def add_up_counters(self) -> None:
        """They start again with each process, so the sums miss what came just before an exit."""
        for member in self.members:
            metrics = member.metrics()
            last = self.last_counters.setdefault(member, {})
            for name in filter(metrics.__contains__, COUNTERS):
                self.figures[name] += int(metrics[name] - last.get(name, 0))
                last[name] = metrics[name]
