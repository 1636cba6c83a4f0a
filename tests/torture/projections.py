"""Checks that events equal the committed history, and that the folders' sums equal a listing."""

import json
from collections import Counter
from functools import partial
from typing import Any

from channels import rules_xml
from folders import expected_summaries, list_all, reported_summaries
from wire import Reply

from .calls import insist, listed_versions
from .nodes.cluster import Cluster
from .group import Group
from .history import NOT_FOUND, REFUSED, UNKNOWN, Operation
from .nodes.member import CHANNEL_PORT, Member
from .violation import Violation

Event = dict[str, Any]
KINDS = {
    "ObjectCreated:Put": "put",
    "ObjectCreated:CompleteMultipartUpload": "put",
    "ObjectCreated:Copy": "copy",
    "ObjectRemoved:Delete": "delete",
    "ObjectRemoved:DeleteMarkerCreated": "delete",
}


def wrong(what: str) -> Violation:
    return Violation("wrong events", what)


def set_up(cluster: Cluster, bucket: str) -> None:
    """A channel of the bucket's name."""
    member = cluster.members[0]
    fields = json.dumps({"name": bucket[1:], "public": True}).encode()
    insist(
        cluster,
        "create a channel",
        lambda: member.admin_wire().call("POST", "/admin/channels/create", fields),
    )
    rules = rules_xml(bucket[1:])
    insist(
        cluster, "put rules", lambda: member.wire().call("PUT", bucket, rules, {"notification": ""})
    )


def delete_channel(cluster: Cluster, bucket: str) -> None:
    wire = cluster.members[0].admin_wire()
    path = f"/admin/channels{bucket}"
    insist(cluster, "delete a channel", lambda: wire.call("DELETE", path, query={"force": "true"}))


def read_events(cluster: Cluster, member: Member, bucket: str) -> list[Event]:
    wire = member.wire(CHANNEL_PORT)
    events: list[Event] = []
    cursor = "0"
    while True:
        headers = {"newque-mode": f"after_ts {cursor}"}
        reply = insist(cluster, "read events", lambda: wire.send("GET", f"/v1{bucket}", headers))
        events += [json.loads(text)["Records"][0] for text in json.loads(reply.body)["messages"]]
        if not (cursor := reply.headers["newque-response-last-ts"]):
            return events


def get(cluster: Cluster, bucket: str, query: dict[str, Any]) -> Reply:
    return insist(
        cluster, "list", lambda: cluster.members[0].wire().call("GET", bucket, query=query)
    )


def list_versions(cluster: Cluster, bucket: str) -> set[tuple[str, str]]:
    found: set[tuple[str, str]] = set()
    query = {"versions": ""}
    while True:
        reply = get(cluster, bucket, query)
        found.update(listed_versions(reply))
        if reply.text("IsTruncated") == "false":
            return found
        query["key-marker"] = reply.text("NextKeyMarker")
        query["version-id-marker"] = reply.text("NextVersionIdMarker")


def replay(events: list[Event]) -> dict[tuple[str, str], tuple[int, str] | None]:
    """The size and ETag of each version that they leave, the oldest first."""
    versions: dict[tuple[str, str], tuple[int, str] | None] = {}
    for event in events:
        thing = event["s3"]["object"]
        name = (thing["key"], thing.get("versionId", "null"))
        is_removal = event["eventName"].endswith(":Delete")
        if (name in versions) != is_removal and (is_removal or name[1] != "null"):
            raise wrong(f"this cannot follow the events before it: {event}")
        versions.pop(name, None)
        if not is_removal:
            versions[name] = (thing["size"], thing["eTag"]) if "eTag" in thing else None
    return versions


def check_against_listing(cluster: Cluster, bucket: str) -> list[Event]:
    """A lifecycle rule may still be at work, so it looks until no event has come meanwhile."""

    def du(member: Member, path: str, query: dict[str, str]) -> Any:
        send = partial(member.admin_wire().call, "GET", f"/admin/du{bucket}/{path}", query=query)
        return json.loads(insist(cluster, "ask for a folder's size", send).body)

    events: list[Event] | None = None
    while (latest := read_events(cluster, cluster.members[0], bucket)) != events:
        events = latest
        copies = [read_events(cluster, member, bucket) for member in cluster.members[1:]]
        versions = list_versions(cluster, bucket)
        objects = list_all(partial(get, cluster, bucket))
        sums = [reported_summaries(partial(du, member)) for member in cluster.members]
    if any(copy != latest for copy in copies):
        raise wrong(f"the nodes give different events for {bucket}")
    replayed = replay(latest)
    current = {key: shown for (key, _), shown in replayed.items()}
    if (
        replayed.keys() != versions
        or {key: shown for key, shown in current.items() if shown} != objects
    ):
        raise wrong(f"they leave other objects than {bucket} lists: {replayed.keys() ^ versions}")
    if any(each != expected_summaries(objects) for each in sums):
        raise Violation("wrong sums", f"{bucket}: {sums} instead of {expected_summaries(objects)}")
    cluster.figures["events compared"] += len(latest)
    cluster.figures["folders compared"] += len(sums[0])
    return latest


def check_answered(group: Group, write: Operation, events: list[Event]) -> None:
    has_failed = write.result in (REFUSED, NOT_FOUND)
    may_find_nothing = write.kind == "delete" and not group.is_versioned
    allowed = [0] if has_failed else [0, 1] if may_find_nothing else [1]
    seen = [(KINDS[event["eventName"]], event["s3"]["object"]["key"]) for event in events]
    if len(seen) not in allowed or set(seen) - {(write.kind, group.name(write.key))}:
        raise wrong(f"group {group.number}: {write} has {events}")


def check_against_history(group: Group, all_events: list[Event]) -> None:
    events = [
        event for event in all_events if event["s3"]["object"]["key"].startswith(group.prefix)
    ]
    if group.is_versioned:
        # Deletes of old versions are not in the history. The listing has judged them.
        events = [event for event in events if event["eventName"] != "ObjectRemoved:Delete"]
    ids = [event["responseElements"]["x-amz-request-id"] for event in events]
    writes = [operation for operation in group.history if not operation.is_read]
    answered = {write.request_id: write for write in writes if write.result != UNKNOWN}
    for id, write in answered.items():
        check_answered(group, write, [event for event, own in zip(events, ids) if own == id])
    unanswered = Counter(
        (write.kind, group.name(write.key)) for write in writes if write.result == UNKNOWN
    )
    latest_start = 0.0
    for event, id in zip(events, ids):
        if id not in answered:
            unanswered[KINDS[event["eventName"]], event["s3"]["object"]["key"]] -= 1
        elif answered[id].ended < latest_start:
            raise wrong(
                f"group {group.number}: the event of {answered[id]} is after a later write's"
            )
        else:
            latest_start = max(latest_start, answered[id].began)
    if -unanswered or len(set(ids)) < len(ids):
        raise wrong(f"group {group.number} has events that no write explains: {-unanswered}")


def check(cluster: Cluster, buckets: list[str], groups: list[Group]) -> None:
    events = {bucket: check_against_listing(cluster, bucket) for bucket in buckets}
    for group in groups:
        check_against_history(group, events[group.bucket])
