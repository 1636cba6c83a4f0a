"""A node that is behind the log copies the state of a peer."""

import pytest
from cluster import in_parallel
from node import KIB, wait_until

TRANSFERS = "talus_state_transfers_total"
OBJECTS = 400


@pytest.fixture
def cluster(cluster):
    cluster.flags = ["--log-retention", "16KiB"]
    return cluster


def outgrow_the_log(node, rng):
    """With about 800 KiB of metadata. Returns each key's note."""
    notes = {f"{number:03}": rng.randbytes(900).hex() for number in range(OBJECTS)}
    in_parallel(lambda key: node.put(f"/data/{key}", b"", {"x-amz-meta-note": notes[key]}), notes)
    return notes


def assert_has_state(node, notes):
    assert node.call("GET", "/data").texts("Contents/Key") == list(notes)
    for key in list(notes)[::20]:
        assert node.call("HEAD", f"/data/{key}").headers["x-amz-meta-note"] == notes[key]


def launch_and_hold_midway(cluster, node):
    for other in cluster.running():
        other.relay.answer_bytes_max = 300 * KIB
    node.launch().await_listening()
    partial = node.folder / "meta" / "incoming.part"
    wait_until(lambda: partial.exists() and partial.stat().st_size, "it has a part of the state")
    return partial


def release(cluster):
    for node in cluster.nodes:
        node.relay.release()


def test_a_joiner_is_not_ready_until_it_has_the_state(cluster, rng):
    first = cluster.add(has_relay=True)
    first.make_bucket()
    notes = outgrow_the_log(first, rng)
    joiner = cluster.new_node(has_relay=True)
    launch_and_hold_midway(cluster, joiner)
    assert joiner.readiness() == 503
    assert joiner.wire.call("GET", "/data/000").error == (503, "ServiceUnavailable")
    assert joiner.metric(TRANSFERS) == 0
    assert first.roster()[joiner.id]["state"] == "joining"
    # The joiner has no vote yet, so the first node does not wait for it.
    first.put("/data/late", b"", {"x-amz-meta-note": "late"})

    release(cluster)
    assert_has_state(joiner.await_ready(), notes | {"late": "late"})
    assert joiner.metric(TRANSFERS) == 1


def test_a_member_survives_being_killed_while_it_copies_the_state(cluster, rng):
    first, second, absent = cluster.grow(3, has_relay=True)
    (deleted,) = absent.fill(rng, 1, KIB)
    cluster.kill(absent)
    assert first.call("DELETE", deleted).status == 204
    notes = outgrow_the_log(first, rng)

    partial = launch_and_hold_midway(cluster, absent)
    wait_until(lambda: absent.metric("talus_raft_apply_lag_entries") > 0, "it knows that it lags")
    assert absent.readiness() == 503
    absent.kill()
    release(cluster)
    assert_has_state(absent.start(), notes)
    assert absent.metric(TRANSFERS) == 1
    assert not partial.exists()
    absent.await_metric("talus_raft_apply_lag_entries", 0)

    # Its vote counts again.
    first.kill()
    absent.put("/data/new", b"new")
    assert second.read("/data/new") == b"new"
