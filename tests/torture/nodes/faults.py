"""The faults that leave the membership as it is. Each is undone before it returns."""

import os
import random
import signal
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import control
from ..client import Client
from .cluster import CLOCK_ERROR_S_MAX, HOUR_S, Cluster, now
from ..group import Group
from ..history import Operation
from .member import Member
from ..violation import Violation
from ..workload import Workload

# The node gives up after 10 s. The rest is for a busy machine.
REFUSAL_S = 15
FLIPS_PER_PACK = 40
FLIPS_PER_EXTENT = 4


def flip_bytes_in(path: Path, flips: int, rng: random.Random) -> int:
    """Returns how many it flipped. The node may punch or remove the file meanwhile."""
    flipped = 0
    try:
        with path.open("r+b", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            for _ in range(flips if size else 0):
                offset = file.seek(rng.randrange(size), os.SEEK_DATA) + rng.randrange(4096)
                for byte in os.pread(file.fileno(), 1, offset):
                    flipped += os.pwrite(file.fileno(), bytes([byte ^ 0xFF]), offset)
    except OSError:
        pass
    return flipped


class Faults:
    def __init__(self, cluster: Cluster, workload: Workload, rng: random.Random):
        self.cluster = cluster
        self.workload = workload
        self.rng = rng
        self.injected: Counter[str] = Counter()
        # What may strike while a partition, a wrong clock or a slow disk lasts.
        self.companions: list[Callable[[], None]] = []
        # Damage can stay unnoticed, so all of it goes to one disk until that disk is gone.
        self.rotting: Member | None = None

    def announce(self, kind: str, detail: object = "") -> None:
        self.injected[kind] += 1
        self.cluster.say(f"{kind} {detail}")

    def victim(self) -> Member:
        """The leader more often than the others."""
        wants_leader = self.rng.random() < 0.35
        members = self.cluster.members
        anyone = members[int(self.rng.random() * len(members))]
        return (self.cluster.leader() if wants_leader else None) or anyone

    def hold(self, least_s: float = 1.5, most_s: float = 3.5) -> None:
        self.cluster.sleep(self.rng.uniform(least_s, most_s))

    def hold_with_company(self) -> None:
        self.hold()
        if self.rng.random() < 0.3 and self.companions:
            self.rng.choice(self.companions)()

    def is_back(self, member: Member) -> bool:
        """Starts it and any other that has exited, since it may need them for a quorum."""
        self.cluster.start(self.cluster.members)
        return member.is_ready()

    def crash(self, kind: str, members: list[Member], loses_power: bool) -> None:
        tearing = random.Random(self.rng.random()) if self.rng.random() < 0.7 else None
        strikes_recovery = self.rng.random() < 0.3
        self.announce(kind, members)
        self.workload.retire_one()
        for is_last in [False] * strikes_recovery + [True]:
            if loses_power:
                self.cluster.cut_power(members, tearing)
            else:
                self.cluster.kill(members)
            if is_last and self.cluster.others(*members):
                self.hold(0, 3)
            self.cluster.start(members)
            if not is_last:
                self.hold(0.02, 0.4)

    def kill_one(self) -> None:
        self.crash("kill-one", [self.victim()], loses_power=False)

    def kill_all(self) -> None:
        self.crash("kill-all", self.cluster.members, loses_power=False)

    def power_one(self) -> None:
        self.crash("power-one", [self.victim()], loses_power=True)

    def power_all(self) -> None:
        self.crash("power-all", self.cluster.members, loses_power=True)

    def crash_at_sync(self, kind: str, thread: str, syncs_max: int, suffix: str = "") -> None:
        """The first node to get that far dies, and the others may follow it."""
        members = self.cluster.members
        fatal_sync = self.rng.randint(1, syncs_max)
        takes_all = self.rng.random() < 0.5
        loses_power = self.rng.random() < 0.7
        self.cluster.say(f"waiting for sync {fatal_sync} of {thread or suffix}")
        for member in members:
            member.allowed_exits.add(-signal.SIGKILL)
            member.control.fatal_thread = thread.encode()
            member.control.fatal_suffix = suffix.encode()
            member.control.fatal_sync = fatal_sync
        self.cluster.wait_until(
            lambda: not all(member.process for member in members), f"{thread or suffix} syncs"
        )
        for member in members:
            member.control.fatal_sync = 0
        dead = [member for member in members if takes_all or not member.process]
        self.crash(kind, dead, loses_power)
        for member in members:
            # It may have reached its sync just now.
            self.cluster.wait_until(lambda: self.is_back(member), f"{member} is ready")
            member.allowed_exits.discard(-signal.SIGKILL)

    def crash_in_repack(self) -> None:
        # The shards on drives are synced by other threads than repack's own.
        if self.cluster.usual_drives:
            self.crash_at_sync("crash-in-repack", "", syncs_max=12, suffix=".draft")
        else:
            self.crash_at_sync("crash-in-repack", "repack", syncs_max=4)

    def crash_in_drop(self) -> None:
        self.crash_at_sync("crash-in-drop", "drop", syncs_max=8)

    def terminate(self) -> None:
        member = self.victim()
        self.announce("terminate", member)
        self.cluster.terminate([member])
        self.hold(0, 1)
        self.cluster.start([member])

    def pause(self) -> None:
        member = self.victim()
        self.announce("pause", member)
        member.is_paused = True
        member.send(signal.SIGSTOP)
        self.hold()
        member.send(signal.SIGCONT)
        member.is_paused = False

    def stall(self, kind: str, of_requests: bool, one_in: int) -> None:
        self.announce(kind)
        for member in self.cluster.members:
            member.control.stall_ms = self.rng.randint(1700, 2200)
            member.control.stalls_requests = of_requests
            member.control.stall_one_in = one_in
        self.hold()
        for member in self.cluster.members:
            member.control.stall_one_in = 0
        # Stalled writes then come last in their groups, where an audit sees them.
        for _ in self.workload.active:
            self.workload.retire_one()
        self.hold(1, 2)

    def stall_requests(self) -> None:
        self.stall("stall-requests", of_requests=True, one_in=300)

    def stall_workers(self) -> None:
        self.stall("stall-workers", of_requests=False, one_in=1500)

    def slow_disk(self) -> None:
        member = self.victim()
        self.announce("slow-disk", member)
        member.control.sync_us_max = self.rng.choice([50_000, 300_000, 1_500_000])
        self.hold_with_company()
        member.control.sync_us_max = control.USUAL_SYNC_US_MAX

    def hung_disk(self) -> None:
        """For long enough that the others write around it."""
        member = self.victim()
        self.announce("hung-disk", member)
        member.control.sync_us_max = 6_000_000
        self.hold(3, 5)
        member.control.sync_us_max = control.USUAL_SYNC_US_MAX

    def full_disk(self) -> None:
        member = self.victim()
        state = self.rng.choice([control.DISK_FULL, control.DISK_FULL_UNANNOUNCED])
        self.announce("full-disk", member)
        member.allowed_exits.add(1)
        member.control.disk_state = state
        self.hold(1, 2)
        # As a supervisor would, before there is room again.
        self.cluster.start([member])
        self.hold(0.3, 1)
        member.control.disk_state = control.DISK_HAS_ROOM
        # A write that has failed may be about to end the process.
        self.hold(0.5, 1)
        self.cluster.wait_until(lambda: self.is_back(member), f"{member} is ready with room")
        member.allowed_exits.discard(1)

    def set_clock(self, kind: str, sign: int) -> None:
        """The clock stays wrong during later faults, until one of these two moves it again."""
        member = self.victim()
        offset_s = sign * self.rng.randint(HOUR_S, CLOCK_ERROR_S_MAX)
        self.announce(kind, f"{member} {offset_s:+} s")
        member.control.clock_offset_s = offset_s
        self.hold_with_company()

    def clock_ahead(self) -> None:
        self.set_clock("clock-ahead", +1)

    def clock_behind(self) -> None:
        self.set_clock("clock-behind", -1)

    def flip_bytes(self) -> None:
        self.cluster.await_repair()
        if self.rotting not in self.cluster.members:
            self.rotting = self.victim()
        assert self.rotting
        self.announce("flip-bytes", self.rotting)
        rng = random.Random(self.rng.random())
        for pack in self.rotting.packs():
            self.cluster.figures["bytes flipped"] += flip_bytes_in(pack, FLIPS_PER_PACK, rng)
        for extent in self.rotting.extents():
            flipped = flip_bytes_in(extent, FLIPS_PER_EXTENT, rng)
            self.cluster.figures["bytes flipped in extents"] += flipped
            self.rotting.flipped_extents.add(extent.stem)
        self.hold(0.5, 1)

    def slow_read(self) -> None:
        member = self.victim()
        self.announce("slow-read", member)
        self.workload.repack.read_slowly(member)

    def backup(self) -> None:
        member = self.victim()
        self.announce("backup", member)
        self.workload.repack.back_up(member)

    def cut(self, listeners: list[Member], speakers: list[Member], flags: int) -> None:
        for listener in listeners:
            for speaker in speakers:
                listener.control.cut_link(speaker.number, flags)

    def mend_links(self) -> None:
        for member in self.cluster.members:
            member.control.mend_links()

    def separate(self, side: list[Member], other_side: list[Member]) -> None:
        flags = control.LINK_DEAF | control.LINK_RESETS * (self.rng.random() < 0.25)
        self.cut(side, other_side, flags)
        self.cut(other_side, side, flags)

    def partition(self) -> None:
        side = [self.victim()]
        side += self.cluster.others(*side)[: self.rng.randrange(len(self.cluster.members) // 2)]
        self.announce("partition", side)
        self.separate(side, self.cluster.others(*side))
        self.hold_with_company()
        self.mend_links()

    def partition_pair(self) -> None:
        """Both still reach all the others."""
        member = self.victim()
        other = self.rng.choice(self.cluster.others(member))
        self.announce("partition-pair", [member, other])
        self.separate([member], [other])
        self.hold_with_company()
        self.mend_links()

    def partition_one_way(self) -> None:
        one = [self.victim()]
        rest = self.cluster.others(*one)
        way, listeners, speakers, flags = self.rng.choice(
            [
                ("hears nobody", one, rest, control.LINK_DEAF),
                ("is heard by nobody", rest, one, control.LINK_DEAF),
                ("takes no calls", one, rest, control.LINK_DEAF_ACCEPTED),
                ("cannot call", rest, one, control.LINK_DEAF_ACCEPTED),
            ]
        )
        self.announce("partition-one-way", f"{one[0]} {way}")
        self.cut(listeners, speakers, flags)
        self.hold_with_company()
        self.mend_links()

    def require_refusal(self, member: Member, group: Group, writes: bool) -> None:
        client = Client(member, group)
        began = now()
        operation = client.put(Operation("put"), b"no quorum") if writes else client.get(0)
        if operation.note != f"{member} 503" or now() - began > REFUSAL_S:
            raise Violation("no refusal", f"without a quorum: {operation}")

    def no_quorum(self) -> None:
        """Every node is alone, until each has refused a read and a write."""
        self.announce("no-quorum")
        members = self.cluster.members
        for member in members:
            self.cut([member], self.cluster.others(member), control.LINK_DEAF)
        self.hold(0.3, 0.5)
        with self.workload.use_group(self.rng) as group, ThreadPoolExecutor(16) as pool:
            probes = [
                pool.submit(self.require_refusal, member, group, writes)
                for member in members
                for writes in (False, True)
            ]
        self.mend_links()
        for probe in probes:
            probe.result()
