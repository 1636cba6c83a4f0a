"""Reads, deletes and lists versions by their ids.

Only a version that is known to have a newer one is deleted. So the latest version of a key never
goes, and the group's history need not know of these requests.
"""

import itertools
import random

from .calls import exchange, listed_versions, require_success
from .client import Client
from .group import Version
from .history import OPAQUE
from .violation import Violation


def is_surely_older(version: Version, other: Version) -> bool:
    return version.write.key == other.write.key and version.write.ended < other.write.began


def broken(client: Client, version: Version, what: str) -> Violation:
    name = f"version {version.id} of {client.group.path(version.write.key)}"
    return Violation("not linearizable", f"on {client.member}, {name} {what}: {version.write}")


def read(client: Client, version: Version) -> str | None:
    """Returns how it failed, if it got no answer."""
    write = version.write
    query = {"versionId": version.id}
    was_deleted = version.is_deleted
    reply = exchange(client.member, lambda: client.download(write.key, query))
    if isinstance(reply, str):
        return f"{client.member} {reply}"
    if reply.error == (404, "NoSuchVersion"):
        if not version.is_doomed:
            raise broken(client, version, "is gone")
        return None
    if reply.status != (405 if write.kind == "delete" else 200):
        raise client.unexpected(f"version {version.id} of {write}", reply)
    if was_deleted:
        raise broken(client, version, "is back")
    if reply.status == 200:
        client.group.note_encryption(version.encryption, reply)
        written = write.result if write.kind == "copy" else write.value
        if written not in (client.value_of(write.key, reply), OPAQUE):
            raise Violation("wrong bytes", f"{client.member} gave them for {version.id}: {write}")
    return None


def delete(client: Client, version: Version) -> None:
    path = client.group.path(version.write.key)
    query = {"versionId": version.id}
    version.is_doomed = True
    if require_success(
        client.member, "delete a version", lambda: client.wire.call("DELETE", path, query=query)
    ):
        version.is_deleted = True


def visit_one(client: Client, rng: random.Random, may_delete: bool) -> None:
    known = list(client.group.versions)
    version = rng.choice(known)
    if may_delete and any(is_surely_older(version, other) for other in known):
        delete(client, version)
    elif rng.random() < 0.5:
        read(client, version)


def check_list(client: Client) -> str | None:
    """Of a group that nobody works on. Returns how it failed, if it got no answer."""
    group = client.group
    query = {"versions": "", "prefix": group.prefix}
    reply = exchange(client.member, lambda: client.wire.call("GET", group.bucket, query=query))
    if isinstance(reply, str):
        return f"{client.member} {reply}"
    if reply.status != 200:
        raise client.unexpected("list the versions", reply)
    places = {version_id: place for place, (_, version_id) in enumerate(listed_versions(reply))}
    for version in group.versions:
        if version.is_deleted and version.id in places:
            raise broken(client, version, "is listed again")
        if not version.is_doomed and version.id not in places:
            raise broken(client, version, "is not listed")
    listed = [version for version in group.versions if version.id in places]
    for version, other in itertools.permutations(listed, 2):
        if is_surely_older(version, other) and places[version.id] < places[other.id]:
            raise broken(client, version, f"is listed before the newer {other.id}")
    if len(places) - len(listed) > group.unanswered_writes:
        raise Violation("not linearizable", f"group {group.number} has versions that nobody wrote")
    return None
