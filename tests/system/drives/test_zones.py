"""Chunks and votes spread over zones, and move away from nodes that stay down.

No test waits for --repack-after, so all the data is in packs.
"""

import time

import pytest
from node import KIB, wait_until

CHUNKS = 60


def grow_zones(cluster, zones):
    """Returns the nodes by zone, once every one of them has the whole roster."""
    nodes = {}
    for zone in zones:
        nodes.setdefault(zone, []).append(cluster.add("--zone", zone))
    cluster.await_copies(0)
    return nodes


def voters(cluster):
    """Those that run."""
    roster = cluster.leader().roster()
    return [node for node in cluster.running() if roster[node.id]["role"] != "standby"]


def await_voters(cluster, zones, counts):
    def is_reached():
        voting = voters(cluster)
        return sorted(len(set(nodes) & set(voting)) for nodes in zones.values()) == counts

    wait_until(is_reached, f"the zones have {counts} voters")


def chunks_in(nodes):
    return sum(node.chunks() for node in nodes)


def kill_together(cluster, nodes):
    for node in nodes:
        node.kill()
    for node in nodes:
        for other in cluster.running():
            other.await_down(node)


def test_a_store_serves_without_any_one_zone(cluster, rng):
    # The first five would put three votes in one zone.
    zones = grow_zones(cluster, "aaabbc")
    await_voters(cluster, zones, [1, 2, 2])
    objects = zones["a"][0].fill(rng, CHUNKS, 8 * KIB)
    assert [chunks_in(nodes) for nodes in zones.values()] == [CHUNKS] * 3

    for nodes in zones.values():
        kill_together(cluster, nodes)
        survivor = cluster.running()[0]
        survivor.assert_serves(objects)
        objects |= survivor.fill(rng, 10, 8 * KIB)
        cluster.start_together(nodes)
        cluster.await_copies(3 * len(objects))
        assert [chunks_in(nodes) for nodes in zones.values()] == [len(objects)] * 3
        await_voters(cluster, zones, [1, 2, 2])


def test_a_stand_in_is_of_the_owners_zone(cluster, rng):
    zones = grow_zones(cluster, "abcabc")
    absent, neighbour = zones["c"]
    cluster.kill(absent)
    neighbour.fill(rng, CHUNKS, 8 * KIB)
    assert chunks_in(zones["a"]) == chunks_in(zones["b"]) == neighbour.chunks() == CHUNKS


def test_the_chunks_of_a_node_that_is_out_move_and_come_back(cluster, rng):
    first, _, _, absent = cluster.grow(4, "--heal-after", "1s")
    objects = first.fill(rng, CHUNKS, 8 * KIB)
    share = absent.chunks()
    cluster.kill(absent)
    cluster.await_copies(3 * CHUNKS)

    absent.start()
    cluster.await_copies(3 * CHUNKS)
    assert absent.chunks() == share
    absent.assert_serves(objects)


def test_with_no_stand_in_its_chunks_stay_under_replicated(cluster, rng):
    first, second, absent = cluster.grow(3, "--heal-after", "1s")
    first.fill(rng, CHUNKS, 8 * KIB)
    cluster.kill(absent)
    # It is out by then, which changes nothing that could be awaited.
    time.sleep(3)

    def count():
        return sum(node.metric("talus_under_replicated_chunks") for node in [first, second])

    wait_until(lambda: count() == CHUNKS, "every chunk lacks a copy")


@pytest.mark.long
def test_twelve_nodes_survive_two_voters_and_then_two_more(cluster, rng):
    cluster.grow(12, "--heal-after", "2s")
    cluster.await_copies(0)
    objects = cluster.nodes[0].fill(rng, CHUNKS, 8 * KIB)
    for _ in range(2):
        leader = cluster.leader()
        kill_together(cluster, [leader, next(n for n in voters(cluster) if n is not leader)])
        survivor = cluster.running()[0]
        survivor.assert_serves(objects)
        objects |= survivor.fill(rng, 10, 8 * KIB)
        wait_until(lambda: len(voters(cluster)) == 5, "five that run vote")
        cluster.await_copies(3 * len(objects))
