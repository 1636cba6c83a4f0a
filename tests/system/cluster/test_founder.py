"""--founder, with which all nodes have the same options from their first start on."""

import time

import pytest
from cluster import CLUSTER_KEYS, stop_together
from mounts import Mounts
from node import empty_folder, refusal, talus
from releases import Release


def alike(cluster, count):
    nodes = [cluster.new_node(join=[]) for _ in range(count)]
    addresses = [node.peer_address for node in nodes]
    for node in nodes:
        node.flags += ["--join", ",".join(addresses), "--founder", addresses[0]]
    return nodes


def test_one_empty_witness_is_not_enough(cluster):
    founder, second, third = nodes = alike(cluster, 3)
    founder.launch()
    second.launch()
    founder.await_log(f"{third.peer_address} has not said whether it holds a store")
    assert "founding" not in founder.log
    third.launch()
    for node in nodes:
        node.await_ready()
    assert len(founder.roster()) == 3


def test_an_emptied_founder_joins_the_running_cluster(cluster, rng):
    founder, *_ = nodes = alike(cluster, 3)
    cluster.start_together(nodes)
    objects = founder.fill(rng, 3, 5000)
    founder.stop()
    empty_folder(founder.folder)
    founder.start().assert_serves(objects)
    assert founder.log.count("founding") == 1


@pytest.mark.parametrize("is_old", [False, pytest.param(True, marks=pytest.mark.long)])
def test_a_node_with_chunks_but_no_metadata_is_not_empty(cluster, rng, is_old):
    keeper = cluster.new_node()
    if is_old:
        Release(1).install(keeper)
    keeper.start().fill(rng, 3, 5000)
    keeper.stop()
    run = Release(1).run if is_old else talus
    assert run("recover", "follow", "--data", keeper.folder).returncode == 0
    packs = {pack: pack.read_bytes() for pack in keeper.packs()}
    founder = cluster.new_node(join=[keeper])
    founder.flags[-1] += f",{founder.peer_address}"
    founder.flags += ["--founder", founder.peer_address]
    keeper.flags += ["--join", founder.peer_address]
    keeper.launch().await_listening()
    founder.launch().await_log("founding|" + ("is too old to say" if is_old else "cannot join"))
    assert "founding" not in founder.log and list(founder.folder.glob("identity")) == []
    for node in [founder, keeper]:
        node.kill()
    assert packs and packs == {pack: pack.read_bytes() for pack in keeper.packs()}


def test_a_member_that_the_list_lacks_is_heard(cluster):
    """As after `replicas` was raised, and the first volumes were lost."""
    founder, second = listed = alike(cluster, 2)
    cluster.start_together(listed)
    late = cluster.add()
    stop_together([*listed, late])
    for node in listed:
        empty_folder(node.folder)
    second.launch().await_listening()
    founder.launch().await_listening()
    # By now the second has said that it is empty.
    time.sleep(0.5)
    late.launch()
    founder.await_log("cannot join|founding")
    assert founder.log.count("founding") == 1
    for node in cluster.running():
        node.kill()


def test_no_cluster_is_founded_while_all_disks_are_unmounted(cluster, rng):
    """An empty file system is in each disk's place, which a joiner takes for a new disk."""
    founder, second = nodes = alike(cluster, 2)
    mounts = Mounts()
    try:
        for node in nodes:
            mounts.tmpfs(node.folder)
        cluster.start_together(nodes)
        objects = founder.fill(rng, 3, 5000)
        stop_together(nodes)
        for node in nodes:
            mounts.tmpfs(node.folder)
        second.launch()
        assert founder.launch().wait() == 1
        assert "its disk is not mounted" in founder.log and founder.log.count("founding") == 1
        second.kill()
        for node in nodes:
            assert list(node.folder.iterdir()) == []
            mounts.unmount(node.folder)
        cluster.start_together(nodes)
        second.assert_serves(objects)
        stop_together(nodes)
    finally:
        for node in cluster.running():
            node.kill()
        mounts.close()


def test_the_founder_must_be_listed(tmp_path):
    flags = ["--peer-listen", "127.0.0.1:0", "--founder", "127.0.0.1:9"]
    assert "not among" in refusal(tmp_path, *flags, env=CLUSTER_KEYS, status=2)
