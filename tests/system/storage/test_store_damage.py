"""Damage to a node's metadata, index or log: it says so, and rebuilds what it can by itself."""

import json
import os
from contextlib import suppress

import pytest
from cluster import stop_together
from node import BUILD, KIB, talus, wait_until
from tamper import Rows, flip, name_of
from wire import CONNECTION_LOST

FOLDERS = {"metadata": "meta", "index": "index", "log": "raft"}
NO_ANSWER = (ConnectionError, *CONNECTION_LOST)


def largest_table(node, store):
    return max((node.folder / FOLDERS[store]).glob("*.ldb"), key=os.path.getsize)


def damage(node, store):
    """Flips a bit in the middle of the store's data, and returns what undoes that."""
    if store == "log":
        path, offset = min((node.folder / "raft").glob("*.segment")), 2000
    else:
        path = largest_table(node, store)
        near = b"/needle" if store == "metadata" else name_of(node.needle)[8:]
        content = path.read_bytes()
        # A lone node cannot start without the block that has the first rows.
        offset = content.index(near, content.index(b"obj|head|") if store == "metadata" else 0)
    flip(path, offset)
    return lambda: flip(path, offset)


def filled(cluster, rng, count):
    """Stopped nodes whose rows are in tables, and their objects."""
    nodes = cluster.grow(count)
    objects = nodes[0].fill(rng, 150, 2 * KIB)
    objects["/data/8/needle"] = rng.randbytes(2 * KIB)
    nodes[0].put("/data/8/needle", objects["/data/8/needle"])
    cluster.await_copies(count * len(objects))
    for node in nodes:
        node.needle = objects["/data/8/needle"]
        node.assert_serves({"/data/8/needle": node.needle})
    stop_together(nodes)
    for node in nodes:
        # Opening a store turns its log into a table.
        for store in ["meta", "index"]:
            Rows(node.folder, store).run("list", b"none")
    return nodes, objects


def report(node):
    """What `admin damage` says, once the node answers."""

    def ask():
        with suppress(*NO_ANSWER):
            reply = node.admin_wire.call("GET", "/admin/damage")
            return reply.status == 200 and json.loads(reply.body)

    return wait_until(ask, "the node reports")


def stores_in(rows):
    return [row["store"] for row in rows]


def await_rebuilt(node, *stores):
    for store in stores:
        node.await_log(f"this node's {store} is whole again")
    node.await_log(r"(?s)is whole again.* is ready")
    assert stores_in(node.status()["rebuilt_stores"]) == list(stores)
    assert node.admin_json("damage")["damaged_stores"] == []
    for store in stores:
        assert node.metric(f'talus_store_damaged{{store="{store}"}}') == 0
        assert node.metric(f'talus_store_last_damage_timestamp_seconds{{store="{store}"}}') > 0
    assert not list(node.folder.glob("*/damaged-*"))


def assert_says_damaged(node, store, advice):
    node.await_log(f"(?s){store} is damaged.*{advice}")
    ready = node.admin_wire.send("GET", "/health/ready")
    assert ready.status == 503 and f"{store} is damaged" in ready.body.decode()
    assert node.metrics()[f'talus_store_damaged{{store="{store}"}}'] == 1
    status = node.status()
    assert stores_in(status["damaged_stores"]) == [store]
    assert (status["verdict"]["serving"], status["verdict"]["tone"]) == (False, "bad")
    assert any(advice in item["text"] for item in status["todo"])
    assert f"{store} is damaged" in node.admin("status").stdout
    result = node.admin("damage")
    assert result.returncode == 3 and advice in result.stdout


def read_until_served(node, objects):
    """No answer on the way may be wrong, or blame the object."""

    def read(path):
        with suppress(*NO_ANSWER):
            reply = node.wire.call("GET", path)
            assert reply.status in (200, 503), reply
            return reply.status == 200 and reply.body

    for path, data in objects.items():
        assert wait_until(lambda: read(path), f"{path} is served") == data


def assert_whole(cluster, objects):
    nodes = cluster.running()
    cluster.await_copies(len(nodes) * len(objects))
    for node in nodes:
        node.assert_serves(objects)
        node.await_metric("talus_under_replicated_chunks", 0)
    wait_until(lambda: set(nodes[0].roster()) == {node.id for node in nodes}, "the roster fits")
    stop_together(nodes)
    for node in nodes:
        assert talus("fsck", "--data", node.folder).returncode == 0


def launch(nodes):
    for node in nodes:
        node.launch()
    for node in nodes:
        node.await_listening()


@pytest.mark.parametrize("store", FOLDERS)
def test_a_member_rebuilds_a_store_by_itself_and_keeps_its_chunks(cluster, rng, store):
    nodes, objects = filled(cluster, rng, 3)
    # The first has no --join, and must find the others all the same.
    victim, old_id = nodes[0], nodes[0].id
    damage(victim, store)
    launch(nodes)
    read_until_served(victim, objects)
    await_rebuilt(victim, store)
    assert (victim.id == old_id) == (store != "log")
    assert victim.metric("talus_repair_fetched_chunks_total") == 0
    assert_whole(cluster, objects)


@pytest.mark.parametrize("store", FOLDERS)
def test_the_scrub_finds_what_no_request_has_met(cluster, rng, store):
    nodes, objects = filled(cluster, rng, 3)
    cluster.start_together(nodes)
    victim = cluster.leader()
    if store == "log":
        damage(victim, store)
    else:
        # A table that is opened after the flip, so that no cache hides it.
        victim.stop()
        damage(victim, store)
        victim.start()
    with suppress(*NO_ANSWER):
        cluster.others(victim)[0].admin("scrub", "run")
    await_rebuilt(victim, store)
    victim.await_metric("talus_scrub_failed", 0)
    assert_whole(cluster, objects)


def test_all_three_stores_of_a_member_at_once(cluster, rng):
    nodes, objects = filled(cluster, rng, 3)
    for store in ["meta", "index"]:
        flip(next((nodes[1].folder / store).glob("MANIFEST-*")), 20)
    damage(nodes[1], "log")
    launch(nodes)
    await_rebuilt(nodes[1], *FOLDERS)
    assert_whole(cluster, objects)


@pytest.mark.parametrize("count, damaged", [(2, 1), (3, 2)])
def test_one_sound_copy_of_the_metadata_is_enough(cluster, rng, count, damaged):
    nodes, objects = filled(cluster, rng, count)
    for node in nodes[:damaged]:
        flip(next((node.folder / "meta").glob("MANIFEST-*")), 20)
    launch(nodes)
    for node in nodes[:damaged]:
        await_rebuilt(node, "metadata")
    assert_whole(cluster, objects)


@pytest.mark.parametrize("store", ["metadata", "log"])
def test_nothing_is_given_up_while_the_peers_are_down(cluster, rng, store):
    nodes, objects = filled(cluster, rng, 3)
    victim, old_id = nodes[2], nodes[2].id
    if store == "log":
        damage(victim, store)
    else:
        flip(next((victim.folder / "meta").glob("MANIFEST-*")), 20)
    tables = list((victim.folder / "meta").glob("*.ldb"))
    for _ in range(2):
        victim.launch().await_listening()
        assert_says_damaged(victim, store, "keeps it, and waits")
        assert victim.wire.call("GET", "/data/8/needle").status == 503
        victim.kill()
    assert victim.id == old_id and all(path.exists() for path in tables)
    launch(nodes)
    await_rebuilt(victim, store)
    assert_whole(cluster, objects)


def test_one_of_two_keeps_a_damaged_log_until_the_operator_recovers(cluster, rng):
    (sound, victim), objects = filled(cluster, rng, 2)
    old_id = victim.id
    damage(victim, "log")
    launch([sound, victim])
    assert_says_damaged(victim, "log", "talus recover follow")
    stop_together([sound, victim])
    assert victim.id == old_id
    assert talus("recover", "lead", "--data", sound.folder).returncode == 0
    assert talus("recover", "follow", "--data", victim.folder).returncode == 0
    cluster.start_together([sound, victim])
    assert victim.readiness() == 200 and list(victim.folder.glob("before-recovery-*"))
    assert_whole(cluster, objects)


def test_members_that_are_all_damaged_keep_their_copies(cluster, rng):
    nodes, objects = filled(cluster, rng, 3)
    manifests = [next((node.folder / "meta").glob("MANIFEST-*")) for node in nodes]
    for manifest in manifests:
        flip(manifest, 20)
    launch(nodes)
    for node in nodes:
        assert_says_damaged(node, "metadata", "keeps it, and waits")
    nodes[0].stop()
    flip(manifests[0], 20)
    nodes[0].launch()
    for node in nodes:
        await_rebuilt(node, "metadata")
    assert_whole(cluster, objects)


def garble_count(node, data):
    Rows(node.folder).change(b"!s3|chunkref-rc|", name_of(data), lambda row: b"\x07" + row[1:])


def test_a_row_that_one_replica_cannot_decode_does_not_set_it_apart(cluster, rng):
    nodes, objects = filled(cluster, rng, 3)
    garble_count(nodes[2], nodes[2].needle)
    cluster.start_together(nodes)
    nodes[0].put("/data/twin", nodes[2].needle)
    await_rebuilt(nodes[2], "metadata")
    nodes[2].assert_serves({"/data/twin": nodes[2].needle})
    assert_whole(cluster, objects)


def test_a_row_that_no_replica_can_decode_fails_only_its_writes(cluster, rng):
    nodes, objects = filled(cluster, rng, 3)
    for node in nodes:
        Rows(node.folder).change(b"!s3|bucket|usage|", b"", lambda row: b"\x07" + row[1:])
    cluster.start_together(nodes)
    for node in nodes:
        assert node.call("PUT", "/data/more", b"more").status == 500
    nodes[0].make_bucket("/other")
    nodes[0].put("/other/key", b"other")
    for node in nodes:
        node.assert_serves(objects | {"/other/key": b"other"})
        assert "is damaged:" not in node.log


def preload_faults(node, tmp_path):
    """Returns the file for the rules."""
    node.env |= {"LD_PRELOAD": str(BUILD / "faults.so"), "FAULTS_FILE": str(tmp_path / "faults")}
    node.env["ASAN_OPTIONS"] = "verify_asan_link_order=0"
    return tmp_path / "faults"


def test_a_bad_sector_in_a_table_is_an_error_and_no_signal(cluster, rng, tmp_path):
    nodes, objects = filled(cluster, rng, 3)
    victim, rules = nodes[1], preload_faults(nodes[1], tmp_path)
    table = largest_table(victim, "metadata")
    cluster.start_together(nodes)
    assert ".ldb" not in open(f"/proc/{victim.process.pid}/maps").read()
    rules.write_text(f"read 5 {table}\n")
    assert victim.wire.call("GET", "/data/8/needle").status == 503
    # The new store will have a table of the same name.
    rules.unlink()
    read_until_served(victim, objects)
    await_rebuilt(victim, "metadata")
    assert "Input/output error" in victim.status()["rebuilt_stores"][0]["cause"]
    assert_whole(cluster, objects)


def test_logs_that_read_whole_again_are_kept(cluster, rng, tmp_path):
    nodes, objects = filled(cluster, rng, 3)
    ids = [node.id for node in nodes]
    for node in nodes[:2]:
        rules = preload_faults(node, tmp_path)
        rules.write_text(f"read 5 {node.folder}/raft/0\n")
        node.launch().await_log("keeps it, and waits")
        node.kill()
    rules.unlink()
    cluster.start_together(nodes)
    assert [node.id for node in nodes] == ids
    assert_whole(cluster, objects)


def test_a_disk_that_damages_every_rebuild_is_given_up(cluster, rng, tmp_path):
    nodes, objects = filled(cluster, rng, 3)
    victim, rules = nodes[1], preload_faults(nodes[1], tmp_path)
    rules.write_text(f"read 5 {victim.folder}/meta/0\n")
    launch([nodes[0], nodes[2]])
    assert victim.launch().wait() == 1
    assert "replace the disk" in victim.log
    assert len(list(victim.folder.glob("meta/damaged-*"))) == 3
    rules.unlink()
    await_rebuilt(victim.launch(), "metadata")
    assert_whole(cluster, objects)


def test_a_lone_node_rebuilds_its_index(cluster, rng):
    (node,), objects = filled(cluster, rng, 1)
    damage(node, "index")
    node.launch().await_listening()
    report(node)
    await_rebuilt(node, "index")
    assert_whole(cluster, objects)


def test_a_lone_node_names_damaged_metadata_and_serves_the_rest(cluster, rng):
    (node,), objects = filled(cluster, rng, 1)
    undo = damage(node, "metadata")
    for _ in range(2):
        node.start()
        assert stores_in(report(node)["damaged_stores"]) == ["metadata"]
        assert_says_damaged(node, "metadata", "talus restore")
        statuses = [node.wire.call("GET", path).status for path in objects]
        assert set(statuses) == {200, 500} and statuses.count(200) > len(objects) / 2
        node.stop()
    undo()
    assert node.start().readiness() == 200
    assert_whole(cluster, objects)


def test_a_lone_node_names_a_damaged_log(cluster, rng):
    (node,), objects = filled(cluster, rng, 1)
    node.start()
    undo = damage(node, "log")
    assert node.admin("scrub", "run").returncode == 3
    assert_says_damaged(node, "log", "talus admin backup")
    node.assert_serves(objects)
    node.stop()
    assert node.launch().wait() == 1
    assert "talus admin backup" in "".join(node.lines[node.old_line_count :])
    undo()
    assert node.start().readiness() == 200
