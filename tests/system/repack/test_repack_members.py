"""Repack in a cluster with three copies, whose nodes die, join and leave."""

import errno

import pytest
from cluster import stop_together
from faulty import FaultyDisk
from node import FAST_GC, KIB, wait_until
from shards import await_layout
from repacking import BUSY_REPACK, Power, assert_is_clean, await_stacked, extents, nights
from torture.nodes.replicas import files_by_drive, read_replica

COPIES = 3


@pytest.fixture
def busy(cluster):
    cluster.flags = [*FAST_GC, *BUSY_REPACK]
    return cluster


def fill(node, rng, buckets):
    """Each bucket gets extents of its own, so there are some for every node."""
    objects = {}
    for _ in range(buckets):
        bucket = f"/data-{rng.getrandbits(32):x}"
        node.make_bucket(bucket)
        for night, data in enumerate(nights(rng, 2, 80 * KIB)):
            node.put(f"{bucket}/{night}", data)
            objects[f"{bucket}/{night}"] = data
    return objects


def await_copies(cluster):
    """Until extents hold the only copies, and each has its shards and no more."""
    nodes = cluster.running()
    await_stacked(nodes)

    parity = min(COPIES, len(nodes)) - 1
    await_layout(nodes, [node.folder for node in nodes], len(nodes) - parity, parity)


def assert_ends_whole(cluster, objects):
    await_copies(cluster)
    nodes = cluster.running()
    for node in nodes:
        node.assert_serves(objects)
    stop_together(nodes)
    replicas = [read_replica(node.folder.name, node.folder) for node in nodes]
    state = max(replicas, key=lambda replica: replica.index)
    state.extents.require_consistent(set(state.counts))
    state.extents.require_copies(files_by_drive(replicas))
    assert state.references.keys() <= state.extents.homes.keys()
    for node in nodes:
        assert_is_clean(node)


def grow_with_power(cluster, count):
    powers = {}
    for _ in range(count):
        node = cluster.new_node()
        powers[node] = Power(node)
        node.start()
    return powers


@pytest.mark.parametrize("count", [1, 3, 5])
def test_extents_outlive_a_power_cut_on_every_node(busy, rng, count):
    powers = grow_with_power(busy, count)
    objects = fill(busy.nodes[0], rng, 3)
    await_stacked(busy.nodes)
    objects |= fill(busy.nodes[0], rng, 3)
    for node in busy.nodes:
        node.process.kill()
    for power in powers.values():
        power.cut(rng)
    busy.start_together(busy.nodes)
    assert_ends_whole(busy, objects)


@pytest.mark.parametrize("count, sync", [(3, 1), (5, 2)], ids=["its extent", "its folder"])
def test_the_others_go_on_when_the_leader_dies_in_a_sync_of_repack(busy, rng, count, sync):
    powers = grow_with_power(busy, count)
    leader = busy.leader()
    client = busy.others(leader)[0]
    powers[leader].die_at_sync(sync, "repack")
    objects = {}

    def has_repacked_a_bucket():
        objects.update(fill(client, rng, 1))
        return not leader.is_running()

    wait_until(has_repacked_a_bucket, "the leader has a bucket to repack")
    powers[leader].await_death()
    powers[leader].cut(rng)
    objects |= fill(client, rng, 2)
    wait_until(lambda: client.metric("talus_repack_waiting_versions") == 0, "the others repack")
    client.assert_serves(objects)
    leader.start()
    assert_ends_whole(busy, objects)


def test_extents_follow_nodes_that_join_and_are_drained(busy, rng):
    founder = busy.add()
    objects = fill(founder, rng, 8)
    await_stacked([founder])
    busy.grow(4)
    await_copies(busy)
    # Every member of the first three leaves, the leader among them, while more is repacked.
    for leaver in busy.nodes[:3]:
        asked = busy.nodes[-1]
        objects |= fill(asked, rng, 1)
        assert asked.admin_json("node", "remove", leaver.id)["state"] == "removed"
        assert leaver.wait() == 0
    assert_ends_whole(busy, objects)


def test_two_of_five_nodes_that_hold_extents_are_removed_by_force(busy, rng):
    busy.grow(5)
    objects = fill(busy.nodes[0], rng, 8)
    await_copies(busy)
    leader = busy.leader()
    dead = [leader, max(busy.others(leader), key=lambda node: len(extents(node)))]
    for node in dead:
        busy.kill(node)
    asked = busy.running()[0]
    asked.assert_serves(objects)
    objects |= fill(asked, rng, 2)
    for node in dead:
        assert asked.admin_json("node", "remove", node.id, "--force")["state"] == "removed"
    assert_ends_whole(busy, objects)


def grow_with_faulty_disks(cluster, count):
    disks = {}
    for _ in range(count):
        node = cluster.new_node()
        folder = node.folder.with_suffix(".faults")
        folder.mkdir()
        disks[node] = FaultyDisk(folder)
        node.env = node.env | disks[node].env
        node.start()
    return disks


def test_a_node_without_room_for_extents_keeps_its_copies_in_packs(busy, rng):
    disks = grow_with_faulty_disks(busy, 3)
    full, *others = busy.nodes
    disks[full].fail("write", errno.ENOSPC, ".draft")
    objects = fill(full, rng, 3)
    await_stacked(others)
    assert not extents(full)
    assert full.pack_bytes() > 0
    disks[full].heal()
    assert_ends_whole(busy, objects)
