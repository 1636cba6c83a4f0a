"""Which nodes hold a chunk, where there are more nodes than copies."""

from node import KIB, MIB, wait_until

# Shares depend on the nodes' random ids. Every bound is at least six standard deviations away.
CHUNKS = 400


def test_each_of_six_nodes_holds_about_half(cluster, rng):
    first = cluster.add()
    objects = first.fill(rng, CHUNKS, 8 * KIB)
    assert first.chunks() == CHUNKS
    cluster.grow(5)
    cluster.await_copies(3 * CHUNKS)
    for node in cluster.nodes:
        assert 0.35 < node.chunks() / CHUNKS < 0.65
    assert first.metric("talus_repair_dropped_chunks_total") == CHUNKS - first.chunks()
    # Five vote.
    assert [row["role"] for row in first.roster().values()].count("standby") == 1
    assert sum(node.metric('talus_raft_role{role="standby"}') for node in cluster.nodes) == 1

    # A read fetches what the node does not own, and keeps none of it.
    reader = cluster.nodes[-1]
    before = reader.metrics()
    reader.assert_serves(objects)
    fetched = reader.metric("talus_peer_fetched_bytes_total")
    fetched -= before["talus_peer_fetched_bytes_total"]
    assert fetched == (CHUNKS - before["talus_chunks"]) * 8 * KIB
    assert reader.chunks() == before["talus_chunks"]


def test_a_stand_in_keeps_a_copy_only_until_the_owner_is_back(cluster, rng):
    first, second, absent = cluster.grow(3, "--copies", "2")
    assert second.admin_json("node", "list")["copies"] == 2
    cluster.kill(absent)
    objects = first.fill(rng, 60, 8 * KIB)
    assert first.chunks() == second.chunks() == 60

    absent.start()
    cluster.await_copies(2 * 60)
    dropped = sum(node.metric("talus_repair_dropped_chunks_total") for node in [first, second])
    assert dropped == absent.chunks() > 0
    first.kill()
    absent.assert_serves(objects)


def test_shares_follow_capacity(cluster, rng):
    small = cluster.add("--copies", "2", "--capacity", "1GiB")
    small.fill(rng, 100, 8 * KIB)
    cluster.add("--capacity", "100GiB")
    large = cluster.add("--capacity", "100GiB", "--copies", "3")
    large.await_log("--copies is ignored: the cluster keeps 2")
    capacities = [row["capacity_bytes"] // (1024 * MIB) for row in large.roster().values()]
    assert capacities == [1, 100, 100]
    cluster.await_copies(200)
    assert small.chunks() < 20

    small.restart("--capacity", "10000GiB")
    wait_until(lambda: small.chunks() > 90, "it has its new share")
    cluster.await_copies(200)
