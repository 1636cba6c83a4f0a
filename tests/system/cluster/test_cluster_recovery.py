"""talus recover, after a majority is lost for good."""

import json

from node import KIB, refusal, talus


def recover(step, node):
    result = talus("recover", step, "--data", node.folder, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def refusal_to(step, node):
    result = talus("recover", step, "--data", node.folder)
    assert (result.returncode, result.stdout) == (1, "")
    return result.stderr


def damaged_paths(report):
    paths = {f"/{row['bucket']}/{row['key']}" for row in report["damaged"]}
    assert len(paths) == report["damaged_objects"]
    return paths


def held_by(node, objects):
    packs = b"".join(pack.read_bytes() for pack in node.packs())
    return {path for path, data in objects.items() if data in packs}


def rejoin(node, leader):
    node.flags += ["--join", leader.peer_address]
    return node.start()


def test_one_node_of_three_saves_all_and_keeps_the_old_ones_out(cluster, rng):
    lost, behind, survivor = cluster.grow(3)
    objects = lost.fill(rng, 5, 20 * KIB)
    cluster.await_copies(15)
    cluster.kill(behind)
    objects |= lost.fill(rng, 5, 20 * KIB)
    lost.kill()
    assert "another process is using it" in refusal_to("lead", survivor)
    survivor.stop()

    old, other = (recover("inspect", node) for node in [survivor, behind])
    assert recover("inspect", survivor) == old
    assert (old["last_term"], old["last_index"]) > (other["last_term"], other["last_index"])
    report = recover("lead", survivor)
    assert report["cluster_id"] != old["cluster_id"]
    assert {row["id"] for row in report["left_out"]} == {lost.id, behind.id}
    assert damaged_paths(report) == set()
    # As an operator may who is not sure that it went through.
    assert recover("lead", survivor)["left_out"] == []
    survivor.start().assert_serves(objects)
    objects |= survivor.fill(rng, 1, 20 * KIB)

    behind.launch().await_listening()
    behind.await_log("is refused: .* the node that was left out needs 'talus recover follow'")
    assert behind.readiness() == 503
    assert list(survivor.roster()) == [survivor.id]
    behind.stop()

    old_id = behind.id
    assert recover("follow", behind)["node_id"] == behind.id != old_id
    assert "waits to --join" in refusal_to("follow", behind)
    assert "waits to --join" in refusal_to("lead", behind)
    assert "--join must name the node that leads" in refusal(behind.folder)
    rejoin(behind, survivor).assert_serves(objects)
    cluster.await_copies(2 * 11)
    # It has kept the chunks that it had.
    assert behind.metric("talus_repair_fetched_chunks_total") == 6


def test_what_could_not_be_saved_is_reported(cluster, rng):
    nodes = leader, follower, *lost = cluster.grow(4, "--copies", "2")
    objects = leader.fill(rng, 120, 8 * KIB)
    cluster.await_copies(2 * 120)
    # A read makes a node catch up with the log.
    leader.call("GET", "/data")
    for node in nodes:
        node.kill()
    missing_here = set(objects) - held_by(leader, objects)
    gone = missing_here - held_by(follower, objects)
    assert set() < gone < missing_here

    assert damaged_paths(recover("lead", leader)) == missing_here
    recover("follow", follower)
    rejoin(follower, leader.start())
    cluster.await_copies(2 * (120 - len(gone)))
    assert damaged_paths(follower.admin_json("damage", status=3)) == gone
    text = leader.command("damage").stdout
    assert all(path.removeprefix("/data/") in text for path in gone)
    leader.await_metric("talus_unrecoverable_chunks", len(gone))
    assert "some data cannot be read" in leader.status()["verdict"]["text"]
    leader.assert_serves({path: objects[path] for path in set(objects) - gone})
    for path in gone:
        assert leader.call("GET", path).error == (500, "InternalError")

    # A disk that turns up later still brings its chunks.
    recover("follow", lost[0])
    rejoin(lost[0], leader)
    cluster.await_copies(2 * 120)
    assert damaged_paths(leader.admin_json("damage")) == set()
    leader.assert_serves(objects)
    leader.await_metric("talus_unrecoverable_chunks", 0)


def test_a_follower_waits_until_its_host_leads_a_new_cluster(cluster, rng):
    first, second = cluster.grow(2)
    objects = first.fill(rng, 1, KIB)
    second.stop()
    recover("follow", second)
    second.launch().await_log("not ready yet: .* it needs 'talus recover lead'")
    first.stop()
    recover("lead", first)
    first.start()
    second.await_ready().assert_serves(objects)


def test_a_malformed_command_changes_nothing(used, tmp_path):
    for words in [[], ["leed"], ["lead", "follow"]]:
        result = talus("recover", *words, "--data", used.folder)
        assert (result.returncode, "inspect, lead, follow" in result.stderr) == (2, True)
    assert talus("recover", "lead", "--data", tmp_path / "mistyped").returncode == 1
    assert not (tmp_path / "mistyped").exists()
    assert used.start().wire.read("/data/key") == used.data
