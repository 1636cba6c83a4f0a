"""Every node gives the same answers, or none."""

import signal
from collections import Counter

import pytest
from cluster import in_parallel
from node import KIB, wait_until
from wire import etag_of

UNAVAILABLE = (503, "ServiceUnavailable")


@pytest.fixture
def nodes(cluster):
    nodes = cluster.grow(3)
    nodes[0].make_bucket()
    return nodes


def test_a_write_on_one_node_is_seen_at_once_on_the_others(nodes, rng):
    for step in range(30):
        writer, reader, lister = rng.sample(nodes, 3)
        data = rng.randbytes(rng.choice([0, 100, 200 * KIB]))
        writer.put("/data/key", data)
        assert reader.read("/data/key") == data
        assert lister.call("GET", "/data").texts("Contents/ETag") == [etag_of(data)]
        if step % 3 == 0:
            assert lister.call("DELETE", "/data/key").status == 204
            assert writer.call("GET", "/data/key").error == (404, "NoSuchKey")
            assert reader.call("GET", "/data").texts("Contents/Key") == []


def race(nodes, step, condition):
    """Two writers on each node try to take the counter to this step. Returns the winning value."""
    values = {f"{step} by {number}".encode(): node for number, node in enumerate(2 * nodes)}
    unsure = set()

    def attempt(value):
        def answer():
            status = values[value].wire.call("PUT", "/data/counter", value, None, condition).status
            if status == 503:
                unsure.add(value)
            return status != 503 and status

        return wait_until(answer, "a writer gets an answer")

    statuses = dict(zip(values, in_parallel(attempt, values)))
    (stored,) = {node.read("/data/counter") for node in nodes}
    # A write that was answered with 503 may have won, and its retry then loses to it.
    status = statuses.pop(stored)
    assert status == 200 or stored in unsure
    assert Counter(statuses.values()) == {412: len(values) - 1}
    return stored


def test_each_step_of_a_counter_has_exactly_one_winner(nodes):
    value = race(nodes, 0, {"if-none-match": "*"})
    for step in range(1, 60):
        value = race(nodes, step, {"if-match": etag_of(value)})


def test_without_a_quorum_every_request_gets_503(cluster, nodes):
    survivor = cluster.leader()
    survivor.put("/data/key", b"old")
    lost = cluster.others(survivor)
    for node in lost:
        node.kill()
    requests = [
        ("GET", "/data/key"),
        ("GET", "/data/none"),
        ("GET", "/data"),
        ("GET", "/"),
        ("PUT", "/data/other", b"new"),
        ("PUT", "/other"),
        ("DELETE", "/data/other"),
    ]
    replies = in_parallel(lambda request: survivor.wire.call(*request), requests)
    assert [reply.error for reply in replies] == [UNAVAILABLE] * len(requests)
    survivor.await_metric("talus_raft_has_leader", 0)
    assert survivor.readiness() == 503
    assert survivor.admin_wire.send("GET", "/health/live").status == 200
    assert [row["up"] for row in survivor.roster().values()].count(True) == 1
    removal = survivor.admin("node", "remove", lost[1].id, "--force")
    assert (removal.returncode, "use 'talus recover'" in removal.stderr) == (1, True)

    lost[0].start()
    assert survivor.read("/data/key") == b"old"
    wait_until(lambda: survivor.readiness() == 200, "it is ready again")


def test_a_leader_that_was_replaced_in_its_sleep_serves_nothing_stale(cluster, nodes):
    sleeper = cluster.leader()
    sleeper.put("/data/key", b"old")
    others = cluster.others(sleeper)
    sleeper.process.send_signal(signal.SIGSTOP)
    try:
        others[0].put("/data/key", b"new")
        for node in others:
            node.kill()
    finally:
        sleeper.process.send_signal(signal.SIGCONT)
    assert sleeper.wire.call("GET", "/data/key").error == UNAVAILABLE
    others[1].start()
    assert sleeper.read("/data/key") == b"new"
