"""Stopping a node on purpose."""

import re

from load import steady_load
from node import KIB, wait_until


def test_a_leader_that_stops_has_an_heir(cluster):
    cluster.grow(3)
    leader = cluster.leader()
    term = int(leader.metric("talus_raft_term"))
    leader.stop()
    # While a leader runs, the others do not stand by themselves.
    heir = "|".join(node.id for node in cluster.running())
    last_words = leader.log.split("stopping on SIGTERM")[1]
    assert re.search(f"node ({heir}) leads in term", last_words)
    assert cluster.leader().metric("talus_raft_term") > term


def test_a_rolling_restart_fails_no_request_of_a_client_that_retries(cluster, rng):
    nodes = cluster.grow(3)
    with steady_load(nodes, rng) as await_progress:
        for node in nodes:
            node.restart()
            await_progress()


def readiness_of(node):
    return node.admin_wire.send("GET", "/health/ready")


def test_a_cluster_that_lost_all_its_processes_comes_back(cluster, rng):
    nodes = cluster.grow(3)
    objects = nodes[1].fill(rng, 5, 200 * KIB)
    for node in nodes:
        node.kill()
    nodes[2].launch().await_listening()
    wait_until(lambda: b"hears no leader" in readiness_of(nodes[2]).body, "it says what it lacks")
    assert readiness_of(nodes[2]).status == 503
    cluster.start_together(nodes[:2])
    nodes[2].await_ready()
    for node in nodes:
        node.assert_serves(objects)
