"""--founder, with which all nodes have the same options from their first start on."""

from cluster import CLUSTER_KEYS
from node import empty_folder, refusal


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


def test_the_founder_must_be_listed(tmp_path):
    flags = ["--peer-listen", "127.0.0.1:0", "--founder", "127.0.0.1:9"]
    assert "not among" in refusal(tmp_path, *flags, env=CLUSTER_KEYS, status=2)
