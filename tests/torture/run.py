"""One run: faults under load, then the checks, then the figures."""

import random
from collections import Counter
from collections.abc import Callable, Iterator

from . import lifecycle, projections
from .audit import audit, read_versions, require_no_damage
from .calls import create_bucket
from .nodes.cluster import COPIES, Cluster, now
from .nodes.drive_faults import DriveFaults
from .encryption import require_confirmed
from .nodes.faults import Faults
from .group import KEYS_PER_GROUP, PLAIN_BUCKET, VERSIONED_BUCKET
from .history import NOT_FOUND, REFUSED, UNKNOWN, Operation
from .nodes.membership import Membership
from .nodes.replicas import require_agreement, require_clean_folders, require_empty_end
from .workload import Workload

WRITES_BETWEEN_FAULTS = 30
BUCKETS = [PLAIN_BUCKET, VERSIONED_BUCKET, *lifecycle.BUCKETS]
Deck = dict[str, Callable[[], None]]


def all_faults(faults: Faults) -> Deck:
    """Those that a cluster of this size is meant to survive."""
    deck: Deck = {
        "kill-all": faults.kill_all,
        "power-all": faults.power_all,
        "terminate": faults.terminate,
        "pause": faults.pause,
        "stall-requests": faults.stall_requests,
        "stall-workers": faults.stall_workers,
        "slow-disk": faults.slow_disk,
        "full-disk": faults.full_disk,
        "clock-ahead": faults.clock_ahead,
        "clock-behind": faults.clock_behind,
        "crash-in-repack": faults.crash_in_repack,
        "crash-in-drop": faults.crash_in_drop,
        "slow-read": faults.slow_read,
        "backup": faults.backup,
    }
    if faults.cluster.has_peers:
        deck |= {
            "kill-one": faults.kill_one,
            "power-one": faults.power_one,
            "hung-disk": faults.hung_disk,
            "partition": faults.partition,
            "partition-pair": faults.partition_pair,
            "partition-one-way": faults.partition_one_way,
            "no-quorum": faults.no_quorum,
        }
    if faults.cluster.usual_size >= COPIES:
        membership = Membership(faults)
        deck |= {
            "join": membership.join,
            "remove": membership.remove,
            "force-remove": membership.force_remove,
            "wipe": membership.wipe,
        }
    if faults.cluster.usual_drives:
        drives = DriveFaults(faults)
        deck |= {
            "drive-unplug": drives.unplug,
            "drive-swap": drives.swap,
            "drive-lose": drives.lose,
            "drive-rot": drives.rot,
            "drive-write-errors": drives.fail_writes,
            "drive-sync-errors": drives.fail_syncs,
            "drive-full": drives.fill,
            "drive-hang": drives.hang,
            "drive-add": drives.add,
            "drive-drain": drives.drain,
            "lose-data-folder": drives.lose_data_folder,
        }
    elif faults.cluster.usual_size >= COPIES:
        # It leaves its damage unnoticed, which would add to every fault of a drive.
        deck["flip-bytes"] = faults.flip_bytes
    return deck


def describe(operation: Operation) -> str:
    if operation.result == UNKNOWN:
        return "reads without an answer" if operation.is_read else "writes without an answer"
    if operation.if_match or operation.if_absent:
        has_failed = operation.result in (REFUSED, NOT_FOUND)
        return "conditional writes refused" if has_failed else "conditional writes done"
    return "multipart" if "-" in (operation.value or "") else operation.kind


def print_table(title: str, counts: Counter[str]) -> None:
    print(title)
    for name, count in sorted(counts.items()):
        print(f"  {name:34} {count:7}")


class Run:
    def __init__(self, cluster: Cluster, seed: int, pause_s_max: float):
        self.cluster = cluster
        self.rng = random.Random(f"{seed} schedule")
        self.workload = Workload(cluster, seed, pause_s_max)
        self.faults = Faults(cluster, self.workload, random.Random(f"{seed} faults"))
        self.deck = all_faults(self.faults)

    def keep_only(self, names: list[str]) -> None:
        self.deck = {name: self.deck[name] for name in names}

    def schedule(self, seconds: float) -> Iterator[str]:
        """Round after round of every fault, shuffled. The first round is always finished."""
        deadline = now() + seconds
        yield from self.rng.sample(list(self.deck), len(self.deck))
        while True:
            for name in self.rng.sample(list(self.deck), len(self.deck)):
                if now() > deadline:
                    return
                yield name

    def set_up(self) -> None:
        for _ in range(self.cluster.usual_size):
            self.cluster.add_member()
            self.cluster.await_ready()
        self.cluster.await_repair()
        create_bucket(self.cluster, PLAIN_BUCKET, is_versioned=False)
        create_bucket(self.cluster, VERSIONED_BUCKET, is_versioned=True)
        self.workload.lifecycle.set_up()
        self.workload.bank.set_up()
        self.workload.repack.set_up()
        for bucket in BUCKETS:
            projections.set_up(self.cluster, bucket)
        # Now, while no trim of the log has synced the metadata in passing.
        if "power-all" in self.deck:
            self.faults.crash("power-all", self.cluster.members, loses_power=True)
        companions = ["kill-one", "power-one", "power-all", "pause"]
        self.faults.companions = [self.deck[name] for name in companions if name in self.deck]

    def recover(self) -> None:
        """Writes must resume after each fault, or the next would strike a cluster at rest."""
        self.cluster.await_ready()
        enough = self.workload.writes_done + WRITES_BETWEEN_FAULTS
        self.cluster.wait_until(lambda: self.workload.writes_done >= enough, "writes resume")
        for group in self.workload.take_retired():
            member = self.cluster.members[group.number % len(self.cluster.members)]
            audit(self.cluster, group, [member])
        # A node that holds only some chunks asks its peers about the rest, which takes too long.
        if len(self.cluster.members) <= COPIES:
            require_no_damage(self.cluster, self.cluster.members[-1])
        for member in self.cluster.members:
            member.mounts.require_bare()
        self.workload.lifecycle.await_due()
        self.cluster.add_up_counters()

    def inject_faults(self, seconds: float) -> None:
        self.workload.start()
        self.recover()
        for name in self.schedule(seconds):
            self.deck[name]()
            self.recover()
        self.workload.repack.require_busy()
        self.workload.stop()

    def check(self) -> None:
        cluster = self.cluster
        cluster.say("reading every object from every node")
        cluster.await_repair()
        # A chunk that has lost its count is gone only once collection has had its turn.
        cluster.sleep(2)
        for group in self.workload.groups:
            audit(cluster, group, cluster.members)
            last_reads = group.history[-KEYS_PER_GROUP:]
            cluster.figures["objects read from every node"] += sum(
                read.result != NOT_FOUND for read in last_reads
            )
            read_versions(cluster, group)
            for version in group.versions:
                cluster.figures[f"versions {'deleted' if version.is_doomed else 'read back'}"] += 1
        self.workload.lifecycle.require_rest_kept()
        self.workload.bank.check()
        cluster.say("comparing events and folder sizes")
        projections.check(cluster, BUCKETS, self.workload.groups)
        for bucket in BUCKETS:
            projections.delete_channel(cluster, bucket)
        cluster.add_up_counters()
        cluster.say("comparing the replicas")
        require_agreement(cluster)
        cluster.say("running fsck")
        require_clean_folders(cluster, self.faults.rotting)
        cluster.say("deleting everything")
        require_empty_end(cluster, self.workload.lifecycle)
        replies = [reply for group in self.workload.groups for reply in group.encrypted_replies]
        cluster.figures.update(require_confirmed(replies))

    def print_figures(self) -> None:
        history = [operation for group in self.workload.groups for operation in group.history]
        print_table(f"faults: {self.faults.injected.total()}", self.faults.injected)
        print_table(f"operations checked: {len(history)}", Counter(map(describe, history)))
        print_table("on the way:", self.cluster.figures)
        slowest_s = max(operation.ended - operation.began for operation in history)
        print(f"slowest request: {slowest_s:.1f} s")
        # The first loss ends a run before it gets here.
        print("lost: 0")
