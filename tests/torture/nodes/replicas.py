"""The checks that look into the data folders: that replicas agree, and that they end empty."""

import subprocess
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

from node import BUILD, PERMANENT_FAMILIES, has_no_backlog

from ..calls import insist, listed_versions
from .cluster import BUSY_GC, COPIES, Cluster
from .extents import Extents
from ..group import PLAIN_BUCKET, VERSIONED_BUCKET
from ..lifecycle import Lifecycle
from .member import Member
from ..repack import BUCKET as REPACK_BUCKET, remove_kept_extents, run_fsck
from ..violation import Violation

# No pass writes to the log, so all replicas come to rest at one index.
RESTING_GC = ["--gc-interval", "1h", "--orphan-interval", "1h"]
TRIES_TO_REST = 3
KEPT_ON_DRIVES = ["identity", "drives", "witness", "probe", "packs", "packs/floor", "packs/*.pack"]
KEPT_ON_DRIVES += ["meta-copy", "meta-copy/*.segment"]
KEPT_ON_DRIVES += [f"meta-copy/{name}" for name in ("identity", "root-keys", "state")]


@dataclass
class Replica:
    name: str
    files: dict[str, set[str]] = field(default_factory=dict)  # Each drive's shards, by its id.
    index: int = 0
    hash: str = ""
    references: Counter[str] = field(default_factory=Counter)
    counts: Counter[str] = field(default_factory=Counter)
    held: set[str] = field(default_factory=set)
    extents: Extents = field(default_factory=Extents)
    strays: list[str] = field(default_factory=list)


def run_census(folder: Path, *flags: str) -> list[list[str]]:
    """Opening LevelDB changes the folder behind the undo log's back."""
    result = subprocess.run(
        [BUILD / "census", *flags, folder], capture_output=True, text=True, timeout=120
    )
    if result.returncode:
        raise Violation("unreadable state", f"{folder}: {result.stderr}")
    return [line.split() for line in result.stdout.splitlines()]


def read_replica(name: str, folder: Path, drives: Iterable[Path] = ()) -> Replica:
    """The data folder counts as a drive with the node's id."""
    replica = Replica(name)
    for drive, field_name in [(folder, "node-id="), *((drive, "drive-id=") for drive in drives)]:
        drive_id = (drive / "identity").read_text().split(field_name)[1].split()[0]
        replica.files[drive_id] = {path.stem for path in drive.glob("packs/*.extent")}
    for line in run_census(folder, "--state"):
        match line:
            case ["index", index]:
                replica.index = int(index)
            case ["hash", digest]:
                replica.hash = digest
            case ["reference", sha]:
                replica.references[sha] += 1
            case ["count", sha, count, stack]:
                replica.counts[sha] = int(count)
                replica.extents.note_home(sha, stack)
            case ["held", sha]:
                replica.held.add(sha)
            case ["stray", key]:
                replica.strays.append(key)
            case _:
                replica.extents.note(line)
    return replica


def files_by_drive(replicas: list[Replica]) -> dict[str, set[str]]:
    return {drive: files for replica in replicas for drive, files in replica.files.items()}


def compare(replicas: list[Replica]) -> None:
    """They must be at one index, and repair must be done."""
    hashes = {replica.name: replica.hash for replica in replicas}
    if len(set(hashes.values())) > 1:
        raise Violation("replicas differ", f"at index {replicas[0].index}: {hashes}")
    state = replicas[0]
    for sha in state.references.keys() | state.counts.keys():
        if state.references[sha] != state.counts[sha]:
            what = f"{state.references[sha]} references and the count {state.counts[sha]}"
            raise Violation("miscounted", f"chunk {sha} has {what}")
    state.extents.require_consistent(set(state.counts))
    state.extents.require_copies(files_by_drive(replicas))
    for sha in state.references.keys() - state.extents.homes.keys():
        holders = [replica.name for replica in replicas if sha in replica.held]
        if len(holders) < min(COPIES, len(replicas)):
            raise Violation("too few copies", f"after repair, chunk {sha} is only on {holders}")
    if state.strays:
        raise Violation("left over", f"rows of no family: {state.strays[:5]}")


def is_at_rest(cluster: Cluster) -> bool:
    def applied_indexes() -> set[float | None]:
        return {member.metrics().get("talus_raft_applied_index") for member in cluster.members}

    if not all(has_no_backlog(member.metrics()) for member in cluster.members):
        return False
    before = applied_indexes()
    cluster.sleep(0.3)
    return len(before) == 1 and None not in before and applied_indexes() == before


def require_agreement(cluster: Cluster) -> None:
    """Leaves the nodes stopped."""
    cluster.terminate(cluster.members)
    cluster.gc_flags = RESTING_GC
    for _ in range(TRIES_TO_REST):
        cluster.start(cluster.members)
        cluster.await_repair()
        cluster.wait_until(lambda: is_at_rest(cluster), "all nodes have applied the same log")
        # A leader that stops in order hands over, which adds to the log.
        cluster.kill(cluster.members)
        replicas = [
            read_replica(member.name, member.disk.data, member.mounts.paths)
            for member in cluster.members
        ]
        for member in cluster.members:
            member.disk.sync_everything()
        if len({replica.index for replica in replicas}) == 1:
            compare(replicas)
            cluster.figures["referenced chunks compared"] = len(replicas[0].references)
            cluster.figures["chunks found in extents"] = len(replicas[0].extents.homes)
            cluster.figures["shards found"] = sum(map(len, replicas[0].extents.shards.values()))
            return
    raise Violation("stuck", "the replicas never stop at one index")


def require_clean_folders(cluster: Cluster, rotting: Member | None) -> None:
    """The nodes must be stopped."""
    for member in cluster.members:
        report = run_fsck(member.disk.data)
        member.disk.sync_everything()
        if not report["clean"] and member is not rotting:
            raise Violation("fsck", f"{member}: {report}")


def delete_everything(cluster: Cluster, bucket: str) -> None:
    """Version by version, so that each reference is released. Open uploads go with the bucket."""
    wire = cluster.members[0].wire()
    query = {"versions": ""}
    while page := listed_versions(
        insist(cluster, "list", lambda: wire.call("GET", bucket, query=query))
    ):
        objects = "".join(
            f"<Object><Key>{name}</Key><VersionId>{version}</VersionId></Object>"
            for name, version in page
        )
        body = f"<Delete>{objects}</Delete>".encode()
        insist(cluster, "delete", lambda: wire.call("POST", bucket, body, {"delete": ""}))
    insist(cluster, "delete the bucket", lambda: wire.call("DELETE", bucket))


def is_drained(member: Member) -> bool:
    status = member.ask_json("/admin/status")
    pending = ["queue_depth", "staging_uploads", "pending_releases", "pending_buckets"]
    if not status or status["chunks"] or any(status["gc"][name] for name in pending):
        return False
    repack = status["repack"]
    if repack["waiting_versions"] or repack["dead_bytes"] or member.extents():
        return False
    if not has_no_backlog(member.metrics()):
        return False
    try:
        return not any(pack.stat().st_blocks for pack in member.packs())
    except FileNotFoundError:
        return False


def require_empty_drives(member: Member) -> None:
    """Its packs are known to hold no blocks."""
    member.mounts.require_bare()
    for drive in member.mounts.paths:
        for path in drive.rglob("*"):
            if not any(fnmatch(str(path.relative_to(drive)), kept) for kept in KEPT_ON_DRIVES):
                raise Violation("left over", f"{member} still has {path}")


def await_drained(cluster: Cluster, member: Member) -> None:
    def is_done() -> bool:
        remove_kept_extents(cluster, member)
        return is_drained(member)

    cluster.wait_until(is_done, f"{member} has no pack or extent left")


def require_empty_end(cluster: Cluster, lifecycle: Lifecycle) -> None:
    cluster.gc_flags = BUSY_GC
    cluster.start(cluster.members)
    cluster.await_ready()
    lifecycle.let_days_pass()
    for bucket in (PLAIN_BUCKET, VERSIONED_BUCKET, REPACK_BUCKET):
        delete_everything(cluster, bucket)
    lifecycle.require_empty()
    for member in cluster.members:
        await_drained(cluster, member)
    cluster.add_up_counters()
    cluster.terminate(cluster.members)
    for member in cluster.members:
        require_empty_drives(member)
        families = {family for family, _ in run_census(member.disk.data)} - PERMANENT_FAMILIES
        if left := [name for name in families if not name.startswith(("!cluster|", "!raft|"))]:
            raise Violation("left over", f"{member} still has rows of {left}")
        if stacked := read_replica(member.name, member.disk.data).extents.stacked:
            raise Violation("miscounted", f"{member} still counts {stacked} stacked chunks")
