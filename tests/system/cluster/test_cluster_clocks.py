"""A wrong clock shows in the metrics, and changes no date, expiry or lock."""

import time
from datetime import datetime, timedelta, timezone
from email.utils import parsedate_to_datetime

from clocks import start_with_clock
from cluster import PatientWire
from node import wait_until

DAY = 24 * 3600


def add_with_clock(cluster, offset):
    return start_with_clock(cluster.new_node(), offset)


def await_offset(node, other, offset):
    name = f'talus_peer_clock_offset_seconds{{peer="{other.id}"}}'
    wait_until(lambda: abs(node.metrics().get(name, DAY) - offset) < 5, f"the offset is {offset}")


def set_clock(cluster, node, offset):
    """Returns a client whose clock is as wrong."""
    node.control.clock_offset_s = offset
    for other in cluster.others(node):
        await_offset(node, other, -offset)
    return PatientWire(**vars(node.wire.but(skew=offset)))


def test_a_clock_that_is_off_shows_on_both_sides(cluster):
    first = cluster.add()
    ahead = add_with_clock(cluster, 600)
    await_offset(first, ahead, 600)
    await_offset(ahead, first, -600)


def test_a_node_that_is_behind_dates_writes_as_the_others_do(cluster):
    first, _, behind = (add_with_clock(cluster, 0) for _ in range(3))
    first.make_bucket()
    set_clock(cluster, behind, -40 * DAY).ok("PUT", "/data/key", b"new")
    modified = parsedate_to_datetime(first.call("HEAD", "/data/key").headers["last-modified"])
    assert abs(modified.timestamp() - time.time()) < 3600


def test_a_leader_that_is_ahead_ends_no_retention(cluster):
    first, *_ = (add_with_clock(cluster, 0) for _ in range(3))
    first.call("PUT", "/data", headers={"x-amz-bucket-object-lock-enabled": "true"})
    until = (datetime.now(timezone.utc) + timedelta(days=1)).strftime("%Y-%m-%dT%H:%M:%SZ")
    lock = {"x-amz-object-lock-mode": "COMPLIANCE", "x-amz-object-lock-retain-until-date": until}
    version = {"versionId": first.put("/data/key", b"kept", lock).headers["x-amz-version-id"]}
    wire = set_clock(cluster, cluster.leader(), 40 * DAY)
    # This takes the replicated clock along.
    wire.ok("PUT", "/data/other", b"")
    assert wire.call("DELETE", "/data/key", query=version).error == (403, "AccessDenied")


def test_a_lone_node_whose_clock_jumps_ahead_expires_nothing_unasked(cluster):
    cluster.flags = ["--lifecycle-interval", "100ms"]
    node = add_with_clock(cluster, 0)
    node.make_bucket()
    rule = "<Status>Enabled</Status><Filter/><Expiration><Days>30</Days></Expiration>"
    rules = f"<LifecycleConfiguration><Rule>{rule}</Rule></LifecycleConfiguration>"
    node.patient.ok("PUT", "/data", rules.encode(), {"lifecycle": ""})
    node.put("/data/key", b"kept")
    wait_until(lambda: node.metric("talus_lifecycle_last_success_timestamp_seconds"), "a pass ran")

    wire = set_clock(cluster, node, 400 * DAY)
    node.await_metric("talus_lifecycle_doubts_clock", 1)
    node.stop()
    start_with_clock(node, 400 * DAY)
    node.await_log("the clock has moved 400 days ahead")
    assert wire.read("/data/key") == b"kept"

    node.admin_wire.but(skew=400 * DAY).ok("POST", "/admin/lifecycle/run")
    assert wire.call("GET", "/data/key").status == 404
    node.await_metric("talus_lifecycle_doubts_clock", 0)
