"""Growing a cluster from one node."""

import pytest
from cluster import reserve_port
from node import KIB, MIB


def has_ipv6():
    try:
        reserve_port("::1").close()
    except OSError:
        return False
    return True


@pytest.mark.parametrize("ran_alone", [False, True])
def test_nodes_join_one_that_holds_data(cluster, rng, ran_alone):
    first = cluster.new_node()
    flags = first.flags
    if ran_alone:
        first.flags = []
    objects = first.start().fill(rng, 4, 300 * KIB)
    parts = [rng.randbytes(5 * MIB), b"end"]
    upload = first.patient.create_upload("/data/parts")
    assert first.patient.put_part("/data/parts", upload, 1, parts[0]).status == 200
    chunks = first.chunks()
    if ran_alone:
        first.restart(*flags)

    second, third = cluster.grow(2)
    cluster.await_copies(3 * chunks)
    assert set(third.roster()) == {first.id, second.id, third.id}
    first.kill()
    second.assert_serves(objects)
    assert second.patient.put_part("/data/parts", upload, 2, parts[1]).status == 200
    assert third.patient.complete("/data/parts", upload, list(enumerate(parts, 1))).status == 200
    assert third.read("/data/parts") == b"".join(parts)


@pytest.mark.parametrize(
    "host",
    ["localhost", pytest.param("::1", marks=pytest.mark.skipif(not has_ipv6(), reason="no IPv6"))],
)
def test_a_peer_address_may_be_a_name_or_ipv6(cluster, rng, host):
    first, second = cluster.grow(2, host=host)
    second.assert_serves(first.fill(rng, 1, MIB))
    addresses = [row["address"] for row in second.roster().values()]
    assert addresses == [first.peer_address, second.peer_address]
    assert all(host in address for address in addresses)


def test_a_joiner_waits_for_a_member_that_is_not_up_yet(cluster):
    first = cluster.new_node()
    joiner = cluster.new_node(join=[first]).launch().await_listening()
    joiner.await_log(f"not ready yet: cannot join {first.peer_address}")
    assert joiner.admin_wire.send("GET", "/health/live").status == 200
    assert joiner.readiness() == 503
    assert joiner.wire.call("GET", "/").error == (503, "ServiceUnavailable")

    first.start().make_bucket()
    joiner.await_ready()
    assert joiner.call("GET", "/").texts("Buckets/Bucket/Name") == ["data"]


def test_nodes_that_start_at_once_with_one_list_form_one_cluster(cluster):
    nodes = [cluster.new_node() for _ in range(3)]
    for node in nodes[1:]:
        node.flags += ["--join", ",".join(each.peer_address for each in nodes)]
    cluster.start_together(nodes)
    nodes[1].make_bucket()
    assert nodes[2].call("HEAD", "/data").status == 200
    assert set(nodes[2].roster()) == {node.id for node in nodes}


def test_a_member_may_come_back_at_another_address(cluster, rng):
    first, second, third = cluster.grow(3)
    address = cluster.new_address()
    third.restart("--peer-listen", address)
    first.kill()
    third.assert_serves(second.fill(rng, 1, MIB))
    assert second.roster()[third.id]["address"] == address


@pytest.mark.parametrize("lost", range(3))
def test_once_the_third_node_is_ready_any_one_may_be_lost(cluster, rng, lost):
    nodes = cluster.grow(3)
    objects = nodes[lost].fill(rng, 2, 200 * KIB)
    nodes[lost].kill()
    for node in cluster.running():
        objects |= node.fill(rng, 1, 200 * KIB)
        node.assert_serves(objects)
