"""Collection returns the disk on every node that holds a chunk."""

from node import FAST_GC, KIB, MIB, PERMANENT_FAMILIES, wait_until


def test_every_holder_is_emptied_even_one_that_missed_the_sweep(cluster, rng):
    cluster.flags = FAST_GC
    first, *_, absent = cluster.grow(4)
    ((kept_path, kept),) = first.fill(rng, 1, 20 * KIB).items()
    doomed = first.fill(rng, 2, 2 * MIB)
    wait_until(lambda: absent.pack_bytes() > MIB, "it holds its share")
    cluster.kill(absent)

    for path in doomed:
        assert first.call("DELETE", path).status == 204
    for node in cluster.running():
        wait_until(lambda: node.chunks() <= 1 and node.is_idle(), "only the kept chunk is left")
    assert absent.pack_bytes() > MIB
    absent.start()
    cluster.await_copies(3)
    assert absent.read(kept_path) == kept

    absent.command("bucket", "delete", "data", "--force")
    for node in cluster.nodes:
        wait_until(node.is_drained, "collection has drained")
        wait_until(lambda: node.pack_bytes() == 0, "the packs are gone")
    for node in cluster.nodes:
        node.stop()
        assert set(node.census()) <= PERMANENT_FAMILIES


def test_a_sweep_can_be_asked_of_any_node(cluster, rng):
    cluster.flags = ["--gc-grace", "0s"]
    first, *_ = cluster.grow(3)
    (path,) = first.fill(rng, 1, MIB)
    cluster.await_copies(3 * first.chunks())
    assert first.call("DELETE", path).status == 204
    follower = cluster.follower()

    def sweep():
        follower.admin_json("gc", "run")
        return not any(node.chunks() for node in cluster.nodes)

    wait_until(sweep, "every node is empty")
