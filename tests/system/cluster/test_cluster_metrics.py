"""The metrics of Raft and of peers. Those of copies are checked where repair is."""

import subprocess

from node import KIB, wait_until

ROLES = ["leader", "follower", "candidate", "standby"]


def role_of(metrics):
    (role,) = (role for role in ROLES if metrics[f'talus_raft_role{{role="{role}"}}'])
    return role


def await_agreement(nodes):
    """Returns the term and the applied index."""

    def agreed():
        readings = [node.metrics() for node in nodes]
        if sorted(map(role_of, readings)) != ["follower"] * (len(nodes) - 1) + ["leader"]:
            return None
        names = ["term", "applied_index", "has_leader", "apply_lag_entries"]
        values = {tuple(each[f"talus_raft_{name}"] for name in names) for each in readings}
        term, index, *rest = values.pop()
        return not values and rest == [1, 0] and (term, index)

    return wait_until(agreed, "all agree on one leader, its term and the log")


def test_metrics_follow_an_election(cluster, rng):
    nodes = cluster.grow(3)
    _, first_index = await_agreement(nodes)
    nodes[0].fill(rng, 1, KIB)
    term, index = await_agreement(nodes)
    assert index >= first_index + 2
    for node in nodes:
        for other in cluster.others(node):
            node.await_metric(f'talus_peer_up{{peer="{other.id}"}}', 1)
        assert node.id not in node.metrics_text()
    text = nodes[1].metrics_text()
    subprocess.run(["promtool", "check", "metrics"], input=text.encode(), check=True)

    cluster.kill(cluster.leader())
    assert await_agreement(cluster.running())[0] > term
    cluster.kill(cluster.leader())
    (last,) = cluster.running()
    wait_until(lambda: role_of(last.metrics()) == "candidate", "the last node stands in vain")
    assert last.metric("talus_raft_has_leader") == 0
