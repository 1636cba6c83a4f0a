"""talus admin node list, and node remove."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from node import KIB, refusal, wait_until


def remove(asked, name, *flags):
    return asked.admin_json("node", "remove", name, *flags)


def assert_has_left(cluster, node):
    assert node.wait() == 0
    assert "this node is removed from the cluster" in node.log
    assert "was removed from its cluster" in refusal(node.folder, *node.flags, env=node.env)
    members = {other.id for other in cluster.running()}
    for other in cluster.running():
        wait_until(lambda: set(other.roster()) == members, "it is off the roster")


def assert_refused(asked, name, *flags, cause):
    result = asked.command("node", "remove", name, *flags)
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr


def test_the_list_shows_every_member(cluster, rng):
    first, second, third = cluster.grow(3)
    first.fill(rng, 5, 10 * KIB)
    cluster.await_copies(15)
    wait_until(lambda: all(row["chunks"] == 5 for row in second.roster().values()), "it is told")
    rows = second.admin_json("node", "list")["nodes"]
    assert [(row["id"], row["address"], row["state"]) for row in rows] == [
        (node.id, node.peer_address, "active") for node in cluster.nodes
    ]
    assert {row["stored_bytes"] for row in rows} == {first.status()["stored_bytes"]}

    cluster.kill(third)
    (line,) = (line for line in first.admin("node", "list").stdout.split("\n") if third.id in line)
    assert line.split()[:3] + line.split()[4:5] == [third.id, third.peer_address, "active", "no"]


def test_a_cluster_is_drained_down_to_one_node(cluster, rng):
    cluster.grow(4, "--copies", "2")
    objects = cluster.nodes[0].fill(rng, 40, 8 * KIB)

    # A follower, by its id.
    leader = cluster.leader()
    node = cluster.others(leader)[0]
    assert remove(leader, node.id) == {"id": node.id, "state": "removed"}
    # By the time of the answer, every chunk has all its copies without the node.
    assert sum(other.chunks() for other in cluster.others(node)) >= 2 * 40
    assert_has_left(cluster, node)

    # The leader, by its address.
    node = cluster.leader()
    assert remove(cluster.others(node)[0], node.peer_address) == {"id": node.id, "state": "removed"}
    assert [other.chunks() for other in cluster.others(node)] == [40, 40]
    assert_has_left(cluster, node)

    # The leader, which is also the node that is asked.
    node = cluster.leader()
    assert remove(node, node.id) == {"id": node.id, "state": "removed"}
    assert_has_left(cluster, node)

    (last,) = cluster.running()
    for flags in [[], ["--force"]]:
        assert_refused(last, last.id, *flags, cause="The last active node cannot be removed.")
    last.stop()
    last.flags = []
    last.start().assert_serves(objects | last.fill(rng, 1, KIB))


def test_a_drain_waits_for_the_copies_and_outlives_its_command(cluster, rng):
    asked, other, leaver = cluster.grow(3, "--copies", "2", has_relay=True)
    objects = asked.fill(rng, 100, 30 * KIB)
    cluster.await_copies(2 * 100)
    # Enough for pings and votes, but not for the chunks that must move.
    for node in cluster.nodes:
        node.relay.answer_bytes_max = 100 * KIB
    with ThreadPoolExecutor() as pool:
        command = pool.submit(asked.command, "node", "remove", leaver.id)
        asked.await_log("admin: remove the node .*: begun")
        wait_until(lambda: other.roster()[leaver.id]["state"] == "draining", "it drains")
        asked.stop()
    result = command.result()
    assert result.returncode == 1
    assert "the node is draining\ntalus: the removal goes on" in result.stderr
    assert other.roster()[leaver.id]["state"] == "draining"

    for node in cluster.nodes:
        node.relay.release()
    asked.start()
    assert_has_left(cluster, leaver)
    assert asked.chunks() == other.chunks() == 100
    other.assert_serves(objects)


def test_a_follower_can_be_asked_to_remove_itself(cluster):
    cluster.grow(3)
    node = cluster.follower()
    result = node.command("node", "remove", node.peer_address)
    assert (result.returncode, result.stdout.split()) == (0, ["id", node.id, "state", "removed"])
    assert_has_left(cluster, node)


def test_a_dead_node_is_removed_only_by_force(cluster, rng):
    first, second, dead = cluster.grow(3, "--copies", "2")
    objects = first.fill(rng, 40, 8 * KIB)
    cluster.kill(dead)
    assert_refused(first, dead.id, cause="If it is gone for good, remove it with --force.")
    assert_refused(first, second.id, cause=f"Node {dead.id} is down")
    assert_refused(first, "0123456789abcdef", "--force", cause="No member has this id or address.")
    assert {row["state"] for row in first.roster().values()} == {"active"}

    assert remove(first, dead.id, "--force") == {"id": dead.id, "state": "removed"}
    cluster.await_copies(2 * 40)
    second.assert_serves(objects)
    # It was not dead after all, and learns of its removal from the others.
    dead.launch()
    assert_has_left(cluster, dead)


@pytest.mark.parametrize(
    "method, target",
    [("GET", "/admin/nodes"), ("DELETE", "/admin/nodes/{}"), ("GET", "/admin/damage")],
)
def test_the_commands_need_the_root_keys(node, method, target):
    target = target.format(node.status()["node_id"])
    admin = node.admin_wire
    assert admin.send(method, target).status == 403
    assert admin.but(secret_key="another secret").call(method, target).status == 403
    assert admin.but(service="s3").call(method, target).status == 400
    assert admin.call(method, target).status == (200 if method == "GET" else 409)
