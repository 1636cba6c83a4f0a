"""Reads groups back from a healthy cluster, and checks their histories."""

from collections.abc import Callable

from . import versions
from .checker import find_unexplained
from .client import Client
from .nodes.cluster import Cluster, now
from .group import KEYS_PER_GROUP, Group
from .history import UNKNOWN
from .nodes.member import Member
from .violation import Violation

# A node may still be finding its peers after a fault.
READ_PATIENCE_S = 20
DAMAGE_PATIENCE_S = 5


def save_history(cluster: Cluster, group: Group) -> str:
    path = cluster.folder / f"group{group.number}.txt"
    by_time = sorted(group.history, key=lambda operation: operation.began)
    path.write_text("".join(f"{operation}\n" for operation in by_time))
    return f"The history is in {path}"


def persist(cluster: Cluster, group: Group, what: str, read: Callable[[], str | None]) -> None:
    """`read` returns how it failed, or None."""
    began = now()
    while failure := read():
        is_unavailable = failure.endswith(" 503")
        if now() - began > (READ_PATIENCE_S if is_unavailable else DAMAGE_PATIENCE_S):
            detail = f"{what} cannot be read: {failure}"
            raise Violation("lost", f"{detail}\n{save_history(cluster, group)}")
        cluster.sleep(0.2)


def read_current(client: Client, key: int) -> str | None:
    """The read joins the history, so the checker judges what it found."""
    operation = client.get(key)
    return operation.note if operation.result == UNKNOWN else None


def read_versions(cluster: Cluster, group: Group) -> None:
    """Each from one member. It is for the end of a run, since it cannot keep up with clients."""
    members = cluster.members
    for number, version in enumerate(group.versions):
        client = Client(members[number % len(members)], group)
        what = f"version {version.id} of {group.path(version.write.key)}"
        persist(cluster, group, what, lambda: versions.read(client, version))


def require_no_damage(cluster: Cluster, member: Member) -> None:
    """Repack moves old objects too, which no client reads again until the run ends."""
    began = now()
    while (report := member.ask_json("/admin/damage")) is None or report["damaged"]:
        # A peer that is not found again yet may hold what seems to be missing.
        if now() - began > READ_PATIENCE_S or (report and not cluster.has_peers):
            raise Violation("lost", f"{member} reports damage: {str(report)[:1000]}")
        cluster.sleep(0.2)


def audit(cluster: Cluster, group: Group, members: list[Member]) -> None:
    for member in members:
        client = Client(member, group)
        for key in range(KEYS_PER_GROUP):
            persist(cluster, group, group.path(key), lambda: read_current(client, key))
    if unexplained := find_unexplained(group.history, KEYS_PER_GROUP):
        what = f"no order explains {unexplained}"
        raise Violation("not linearizable", f"{what}\n{save_history(cluster, group)}")
    for member in members if group.is_versioned else []:
        client = Client(member, group)
        persist(cluster, group, "the list of versions", lambda: versions.check_list(client))
