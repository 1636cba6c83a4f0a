"""Members that have drives lose their data folders, or their logs."""

import pytest
from drives import with_drives
from meta_copies import await_holders, drive_flags, holders, lose_data, put_objects, refusal_of
from node import KIB, talus, wait_until
from tamper import flip


def grow(cluster, rng, count):
    nodes = [with_drives(cluster.new_node(), 2).start() for _ in range(count)]
    nodes[0].make_bucket()
    return nodes, put_objects(nodes[0].patient, rng, 3, size=100 * KIB)


def drive_ids(node):
    return [(drive / "identity").read_text() for drive in node.drives]


def await_no_copies(nodes):
    folders = [drive / "meta-copy" for node in nodes for drive in node.drives]
    wait_until(lambda: not any(folder.exists() for folder in folders), "the copies are gone")


@pytest.mark.parametrize("number", [0, 1])
def test_one_of_two_nodes_comes_back_under_its_id(cluster, rng, number):
    nodes, objects = grow(cluster, rng, 2)
    node = nodes[number]
    old_id = node.id
    node.kill()
    lose_data(node)
    node.start()
    assert node.id == old_id
    node.assert_serves(objects | put_objects(nodes[1 - number].patient, rng, 1))


def test_both_of_two_nodes_come_back(cluster, rng):
    nodes, objects = grow(cluster, rng, 2)
    for node in nodes:
        node.kill()
        lose_data(node)
    cluster.start_together(nodes)
    nodes[1].assert_serves(objects)


def test_one_of_two_nodes_heals_its_log(cluster, rng):
    (_, node), objects = grow(cluster, rng, 2)
    old_id = node.id
    node.stop()
    flip(min(node.folder.glob("raft/*.segment")), 14)
    node.launch().await_log("is whole again")
    node.await_ready().assert_serves(objects)
    assert node.id == old_id


def test_one_of_three_nodes_rejoins_with_its_drives(cluster, rng):
    nodes, objects = grow(cluster, rng, 3)
    await_no_copies(nodes)
    node = nodes[0]
    old_id, old_drives = node.id, drive_ids(node)
    cluster.kill(node)
    lose_data(node)
    assert "in a cluster add --join" in refusal_of(node)

    node.flags += ["--join", nodes[1].peer_address]
    node.start().assert_serves(objects)
    assert node.id != old_id
    node.restart()
    assert drive_ids(node) == old_drives
    assert "out of service" not in node.log


def test_drives_do_not_join_another_cluster(cluster, rng):
    nodes, _ = grow(cluster, rng, 3)
    await_no_copies(nodes)
    stranger = cluster.add(join=[])
    node = nodes[0]
    node.kill()
    lose_data(node)
    node.flags += ["--join", stranger.peer_address]
    assert "belongs to another cluster" in refusal_of(node)


def test_the_successor_of_a_damaged_log_keeps_the_drives(cluster, rng):
    nodes, objects = grow(cluster, rng, 3)
    await_no_copies(nodes)
    node = nodes[2]
    old_id = node.id
    node.stop()
    flip(min(node.folder.glob("raft/*.segment")), 14)
    node.launch().await_log("is whole again")
    node.await_ready().assert_serves(objects)
    assert node.id != old_id
    node.restart()
    node.assert_serves(objects)


def test_a_recovered_cluster_keeps_its_drives_and_gets_copies(cluster, rng):
    nodes, objects = grow(cluster, rng, 3)
    await_no_copies(nodes)
    leader, follower, _ = nodes
    leader.assert_serves(objects)
    for node in nodes:
        node.kill()
    for node, step in [(leader, "lead"), (follower, "follow")]:
        result = talus("recover", step, "--data", node.folder, *drive_flags(node))
        assert result.returncode == 0, result.stderr
    assert len(holders(leader.start())) == 2
    await_holders(follower.start(), 2)
    follower.kill()
    lose_data(follower)
    follower.start().assert_serves(objects)
