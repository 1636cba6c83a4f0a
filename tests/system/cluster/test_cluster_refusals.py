"""A node that must not take part says why."""

import pytest
from cluster import CLUSTER_KEYS, CLUSTER_SECRET
from node import ROOT_KEYS, refusal

LISTEN = ["--peer-listen", "127.0.0.1:0"]
OTHER_SECRET = {"TALUS_CLUSTER_SECRET": "not the secret of this cluster"}


def refusal_of(node, *flags):
    return refusal(node.folder, *node.flags, *flags, env=node.env)


@pytest.mark.parametrize(
    "flags, env, cause",
    [
        (LISTEN, ROOT_KEYS, "--peer-listen needs TALUS_CLUSTER_SECRET"),
        (LISTEN, ROOT_KEYS | {"TALUS_CLUSTER_SECRET": "x" * 15}, "at least 16 bytes"),
        (["--join", "{free}"], CLUSTER_KEYS, "--join needs --peer-listen"),
        (["--peer-advertise", "{free}"], CLUSTER_KEYS, "--peer-advertise needs --peer-listen"),
        (["--peer-listen", "0.0.0.0:0"], CLUSTER_KEYS, "add --peer-advertise"),
        (["--peer-listen", "[::]:0"], CLUSTER_KEYS, "add --peer-advertise"),
        ([*LISTEN, "--peer-advertise", "127.0.0.1:0"], CLUSTER_KEYS, "no node can be reached at"),
        ([*LISTEN, "--join", "localhost"], CLUSTER_KEYS, "--join: 'localhost' is not HOST:PORT"),
        ([*LISTEN, "--join", "http://{free}"], CLUSTER_KEYS, "is not HOST:PORT"),
        ([*LISTEN, "--copies", "1"], CLUSTER_KEYS, "--copies: '1' is not a number from 2"),
    ],
)
def test_settings_that_cannot_work_are_usage_errors(cluster, flags, env, cause):
    flags = [flag.format(free=cluster.new_address()) for flag in flags]
    assert cause in refusal(cluster.folder / "node", *flags, env=env, status=2)
    assert not (cluster.folder / "node").exists()


def test_a_joiner_does_not_make_root_keys_of_its_own(cluster):
    joiner = cluster.new_node(join=[cluster.new_node()])
    joiner.env = {"TALUS_CLUSTER_SECRET": CLUSTER_SECRET}
    assert "--join needs the cluster's TALUS_ROOT_ACCESS_KEY" in refusal_of(joiner)
    assert not (joiner.folder / "root-keys").exists()


def test_a_node_cannot_join_itself(cluster):
    node = cluster.new_node()
    assert "first node starts without it" in refusal_of(node, "--join", node.peer_address)


def test_a_joiner_with_a_wrong_secret_is_refused_until_it_is_put_right(cluster):
    first = cluster.add()
    joiner = cluster.new_node()
    joiner.env |= OTHER_SECRET
    assert "it has another TALUS_CLUSTER_SECRET" in refusal_of(joiner)
    first.await_log("is refused: it has another TALUS_CLUSTER_SECRET")
    assert list(first.roster()) == [first.id]

    joiner.env |= CLUSTER_KEYS
    assert list(joiner.start().roster()) == [first.id, joiner.id]
    assert CLUSTER_SECRET not in first.log + joiner.log


def test_a_member_needs_its_listener_and_the_secret(cluster):
    first, second = cluster.grow(2)
    second.stop()
    assert "is one of 2, and needs --peer-listen" in refusal(second.folder, env=CLUSTER_KEYS)

    second.env |= OTHER_SECRET
    second.launch().await_listening()
    for node, other in [(first, second), (second, first)]:
        node.await_log(f"node {other.id} at .* is refused: it has another TALUS_CLUSTER_SECRET")
    assert second.readiness() == 503


def test_a_node_with_data_of_its_own_cannot_join_another_cluster(cluster):
    first = cluster.add()
    stranger = cluster.add(join=[])
    stranger.make_bucket()
    stranger.stop()
    message = refusal_of(stranger, "--join", first.peer_address)
    assert "this folder holds a cluster of its own" in message
    assert "it belongs to another cluster" in message
    assert list(first.roster()) == [first.id]
    assert stranger.start().call("HEAD", "/data").status == 200


def test_a_node_of_another_cluster_is_not_taken_for_a_member(cluster):
    first, second = cluster.grow(2)
    second.stop()
    stranger = cluster.add(join=[])
    stranger.restart("--peer-listen", second.peer_address)
    first.await_log(f"node {second.id} at .* is refused: it belongs to another cluster")
    assert not first.roster()[second.id]["up"]
    assert list(stranger.roster()) == [stranger.id]


def test_a_joiner_is_told_that_it_cannot_be_reached(cluster):
    first = cluster.add()
    nowhere = cluster.new_address()
    joiner = cluster.new_node("--peer-advertise", nowhere).launch()
    joiner.await_log(f"not ready yet: .*it cannot reach this node at {nowhere}")
    assert list(first.roster()) == [first.id]


def test_a_joiner_is_told_that_it_has_not_named_a_peer_address(cluster):
    first = cluster.add()
    joiner = cluster.new_node("--join", first.address, join=[]).launch()
    joiner.await_log(f"cannot join {first.address}: .*Talus peer")
