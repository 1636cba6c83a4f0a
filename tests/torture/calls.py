"""Sending a request: once, while faults strike, or until it is answered."""

from collections.abc import Callable
from xml.etree import ElementTree

from wire import CONNECTION_LOST, Reply

from .nodes.cluster import Cluster, now
from .nodes.member import Member
from .violation import Violation

# A node may be paused or slowed for some of this time, and a request has several steps.
HANG_S = 30


def exchange(member: Member, send: Callable[[], Reply]) -> Reply | str:
    """The reply, or the name of a failure that faults may cause."""
    began = now()
    try:
        reply = send()
    except CONNECTION_LOST as failure:
        return type(failure).__name__
    finally:
        if now() - began > HANG_S:
            raise Violation("hang", f"{member} sat on a request from {began:.2f} on")
    # A slow copy or completion answers before it has ended. Its headers then lack the version, and
    # its body may be an error, so it counts as unanswered.
    if reply.headers["transfer-encoding"] == "chunked" and b"?>\n " in reply.body[:50]:
        return "an early reply"
    # The node's clock may have jumped since the request was signed.
    if reply.status >= 500 or b"<Code>RequestTimeTooSkewed<" in reply.body[:200]:
        return str(reply.status)
    return reply


def require_success(member: Member, what: str, send: Callable[[], Reply]) -> Reply | None:
    """None after a failure that faults may cause."""
    reply = exchange(member, send)
    if isinstance(reply, str):
        return None
    if reply.status >= 300:
        raise Violation("answer", f"{member}: {what}: {reply}")
    return reply


def insist(cluster: Cluster, what: str, send: Callable[[], Reply]) -> Reply:
    """Sends a request to a cluster without faults again, for as long as it answers 503."""
    replies: list[Reply] = []

    def is_answered() -> bool:
        replies.append(send())
        return bool(replies[-1].status != 503)

    cluster.wait_until(is_answered, f"a node lets a client {what}")
    was_done_by_earlier_try = len(replies) > 1 and replies[-1].status == 404
    if replies[-1].status >= 300 and not was_done_by_earlier_try:
        raise Violation("answer", f"{what}: {replies[-1]}")
    return replies[-1]


def create_bucket(cluster: Cluster, bucket: str, is_versioned: bool) -> None:
    wire = cluster.members[0].wire()
    insist(cluster, "create a bucket", lambda: wire.call("PUT", bucket))
    if is_versioned:
        body = b"<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>"
        query = {"versioning": ""}
        insist(cluster, "enable versioning", lambda: wire.call("PUT", bucket, body, query))


def listed_versions(reply: Reply) -> list[tuple[str, str]]:
    """The key and id of each version and delete marker, in the order of the listing."""
    entries = ElementTree.fromstring(reply.body).findall("*[{*}VersionId]")
    return [(each.findtext("{*}Key", ""), each.findtext("{*}VersionId", "")) for each in entries]
