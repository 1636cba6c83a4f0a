"""The faults of single drives. Each waits for full protection, and strikes at most two drives.

A fault returns once its drives are in service again. Healing may go on, for the next to strike.
"""

import json
import random
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from . import control
from .cluster import PARITY
from .faults import FLIPS_PER_EXTENT, FLIPS_PER_PACK, Faults, flip_bytes_in
from .member import Member
from ..calls import insist

WRITES_WITHOUT_DRIVES = 10
# A drive that keeps failing is tested again after up to 256 s.
RETURN_PATIENCE_S = 300


class Drive(NamedTuple):
    member: Member
    path: Path

    def __repr__(self) -> str:
        return f"{self.member}/drives/{self.path.name}"

    def state(self) -> str | None:
        """As its node lists it, or "removed". None if the node does not answer."""
        listing = self.member.ask_json("/admin/drives")
        if not listing:
            return None
        states = (row["state"] for row in listing["drives"] if row["path"] == str(self.path))
        return next(states, "removed")

    def unplug(self) -> Path:
        return self.member.mounts.unplug(self.path)

    def plug(self, disk: Path) -> None:
        self.member.mounts.plug(self.path, disk)

    def set_fault(self, fault: int) -> None:
        self.member.mounts.set_fault(self.path.readlink(), fault)


class DriveFaults:
    def __init__(self, faults: Faults):
        self.faults = faults
        self.cluster = faults.cluster
        self.workload = faults.workload
        self.rng = faults.rng
        self.strikes: Counter[Drive] = Counter()

    def choose(self, members: list[Member], count: int) -> list[Drive]:
        """Those that were struck least, since each relapse doubles a drive's time out."""
        drives = [Drive(member, path) for member in members for path in member.mounts.paths]
        chosen = sorted(self.rng.sample(drives, len(drives)), key=self.strikes.__getitem__)[:count]
        self.strikes.update(chosen)
        return chosen

    def begin(self, kind: str) -> list[Drive]:
        self.cluster.await_repair()
        drives = self.choose(self.cluster.members, self.rng.choice([1, PARITY, PARITY]))
        self.faults.announce(kind, drives)
        return drives

    def await_state(self, drives: list[Drive], *states: str) -> None:
        for drive in drives:
            self.cluster.wait_until(
                lambda: drive.state() in states, f"{drive} is {states}", RETURN_PATIENCE_S
            )

    def go_on_without(self, drives: list[Drive], state: str) -> None:
        """The nodes must name the trouble, and still take writes."""
        self.await_state(drives, state, "out")
        enough = self.workload.writes_done + WRITES_WITHOUT_DRIVES
        self.cluster.wait_until(
            lambda: self.workload.writes_done >= enough, f"writes go on without {drives}"
        )

    def cut_power_now_and_then(self) -> None:
        """Of all nodes, since one that stayed down would be a further failure."""
        if self.rng.random() < 0.4:
            self.faults.hold(0, 0.5)
            self.faults.crash("power-with-drives", self.cluster.members, loses_power=True)
            self.cluster.await_ready()

    def command(self, drive: Drive, verb: str) -> None:
        self.workload.repack.command(drive.member, "drive", verb, str(drive.path))

    def unplug(self) -> None:
        """Often for longer than --heal-after, so that they come back to a healed store."""
        drives = self.begin("drive-unplug")
        disks = [drive.unplug() for drive in drives]
        self.go_on_without(drives, "missing")
        self.faults.hold(0, 3)
        self.cut_power_now_and_then()
        for drive, disk in zip(drives, disks):
            drive.plug(disk)
        self.await_state(drives, "ok")

    def swap(self) -> None:
        """Two disks of one node come back at each other's paths."""
        self.cluster.await_repair()
        drives = self.choose([self.faults.victim()], 2)
        self.faults.announce("drive-swap", drives)
        member = drives[0].member
        is_stopped = self.rng.random() < 0.5
        if is_stopped:
            self.cluster.kill([member])
        disks = [drive.unplug() for drive in drives]
        if not is_stopped:
            self.go_on_without(drives, "missing")
        for drive, disk in zip(drives, reversed(disks)):
            drive.plug(disk)
        self.cluster.start([member])
        self.await_state(drives, "ok")

    def replace_disks(self, drives: list[Drive]) -> None:
        for drive in drives:
            drive.plug(drive.member.mounts.new_disk())
            self.command(drive, "replace")
            self.cluster.figures["drives replaced"] += 1
        self.cut_power_now_and_then()
        self.await_state(drives, "ok")

    def lose(self) -> None:
        drives = self.begin("drive-lose")
        for drive in drives:
            drive.set_fault(control.DISK_DEAD)
        self.faults.hold(0, 1)
        for drive in drives:
            drive.unplug()
        self.go_on_without(drives, "missing")
        self.cut_power_now_and_then()
        self.replace_disks(drives)

    def lose_data_folder(self) -> None:
        """A lone node loses a drive with it. A node among others joins them under a new id."""
        self.cluster.await_repair()
        member = self.faults.victim()
        drives = [] if self.cluster.has_peers else self.choose([member], 1)
        self.faults.announce("lose-data-folder", [member, *drives])
        self.workload.retire_one()
        self.cluster.cut_power([member], random.Random(self.rng.random()))
        member.disk.wipe_data()
        for drive in drives:
            drive.unplug()
        self.cluster.start([member])
        if self.rng.random() < 0.4:
            self.faults.hold(0.02, 0.4)
            self.faults.crash("power-in-revival", [member], loses_power=True)
        self.cluster.await_ready()
        self.replace_disks(drives)

    def rot(self) -> None:
        """Only a scrub finds all of it, and until then no other drive may fail."""
        drives = self.begin("drive-rot")
        rng = random.Random(self.rng.random())
        for drive in drives:
            for suffix, flips in [("pack", FLIPS_PER_PACK), ("extent", FLIPS_PER_EXTENT)]:
                for path in sorted(drive.path.glob(f"packs/*.{suffix}")):
                    flipped = flip_bytes_in(path, flips, rng)
                    self.cluster.figures[f"bytes flipped in drives' {suffix}s"] += flipped
        self.faults.hold(1, 2)
        self.workload.repack.command(drives[0].member, "scrub", "run", "--rate", "1GiB")
        self.cluster.await_repair()

    def fail(self, kind: str, fault: int, state: str, meanwhile: Callable[[], None]) -> None:
        drives = self.begin(kind)
        for drive in drives:
            drive.set_fault(fault)
        self.go_on_without(drives, state)
        meanwhile()
        for drive in drives:
            drive.set_fault(control.DISK_IN_ORDER)
        self.await_state(drives, "ok")

    def fail_writes(self) -> None:
        self.fail("drive-write-errors", control.DISK_FAILS_WRITES, "failed", self.faults.hold)

    def fail_syncs(self) -> None:
        """A power cut shows whether a failed sync was counted as a copy."""
        fault = control.DISK_FAILS_SYNCS
        self.fail("drive-sync-errors", fault, "failed", self.cut_power_now_and_then)

    def fill(self) -> None:
        self.fail("drive-full", control.DISK_FILLS, "full", self.faults.hold)

    def hang(self) -> None:
        """The calls that hung go on afterwards, long after their callers have left."""
        self.fail("drive-hang", control.DISK_HANGS, "hung", self.faults.hold)

    def add_to(self, member: Member) -> None:
        drive = Drive(member, member.mounts.new_path())
        self.faults.announce("drive-add", drive)
        self.command(drive, "add")
        member.mounts.paths.append(drive.path)
        self.cut_power_now_and_then()
        self.await_state([drive], "ok")

    def drain_from(self, member: Member) -> None:
        """The disk is taken away the moment that the node has let go of it."""
        [drive] = self.choose([member], 1)
        self.faults.announce("drive-drain", drive)
        body = json.dumps({"path": str(drive.path)}).encode()
        wire = member.admin_wire()
        insist(self.cluster, "drain", lambda: wire.call("POST", "/admin/drives/remove", body))
        self.cut_power_now_and_then()
        self.await_state([drive], "removed")
        drive.unplug()
        member.mounts.paths.remove(drive.path)
        self.cluster.figures["drives drained"] += 1

    def add(self) -> None:
        member = self.faults.victim()
        if len(member.mounts.paths) > self.cluster.usual_drives:
            self.drain_from(member)
        self.add_to(member)

    def drain(self) -> None:
        member = max(self.cluster.members, key=lambda member: len(member.mounts.paths))
        if len(member.mounts.paths) == self.cluster.usual_drives:
            self.add_to(member)
        self.cluster.await_repair()
        self.drain_from(member)
