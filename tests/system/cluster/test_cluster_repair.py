"""Repair brings every chunk back to all of its owners, with no read to ask for it."""

import json
import shutil
import time

import pytest
from node import KIB, MIB, wait_until

MISMATCHES = "talus_checksum_mismatches_total"
UNDER_REPLICATED = "talus_under_replicated_chunks"


def total(nodes, name):
    return sum(node.metric(name) for node in nodes)


def assert_holds_all(node, objects):
    """With no peer to fetch from."""
    node.restart("--read-only")
    node.assert_serves(objects)


def flip_a_byte_of(node, data):
    for pack in node.packs():
        offset = pack.read_bytes().find(data[:32])
        if offset >= 0:
            with pack.open("r+b") as file:
                file.seek(offset)
                file.write(bytes([data[0] ^ 1]))
            return
    raise AssertionError("no pack holds the data")


def test_a_node_gets_what_it_missed_in_an_outage(cluster, rng):
    first, second, absent = cluster.grow(3)
    cluster.kill(absent)
    objects = first.fill(rng, 10, 20 * KIB)
    assert first.chunks() == second.chunks() == 10
    assert first.metric("talus_degraded_writes_total") >= 10
    assert second.metric("talus_degraded_writes_total") == 0
    wait_until(lambda: total([first, second], UNDER_REPLICATED) == 10, "each is counted once")

    absent.start()
    cluster.await_copies(30)
    wait_until(lambda: total(cluster.nodes, UNDER_REPLICATED) == 0, "none is counted")
    metrics = absent.metrics()
    assert metrics["talus_repair_fetched_chunks_total"] == 10
    assert metrics["talus_repair_fetched_bytes_total"] == 200 * KIB
    assert metrics["talus_peer_fetched_bytes_total"] == 200 * KIB
    assert metrics["talus_repair_passes_total"] >= 1
    assert_holds_all(absent, objects)


def test_a_joiner_fetches_no_faster_than_its_rate(cluster, rng):
    first = cluster.add()
    objects = first.fill(rng, 1, 16 * MIB)
    began = time.monotonic()
    joiner = cluster.new_node("--repair-rate", "4MiB").launch().await_listening()
    readings = []

    def has_all():
        if joiner.admin_wire.send("GET", "/metrics").status != 200:
            return False
        readings.append(joiner.metrics())
        # It pauses after each batch, which has at most 4 MiB.
        allowed_bytes = (time.monotonic() - began + 1) * 4 * MIB
        assert readings[-1]["talus_repair_fetched_bytes_total"] <= allowed_bytes
        return readings[-1]["talus_repair_fetched_bytes_total"] == 16 * MIB

    wait_until(has_all, "the joiner has every chunk")
    assert time.monotonic() - began >= 3
    midway = [each for each in readings if 0 < each["talus_repair_fetched_bytes_total"] < 16 * MIB]
    assert midway and all(each["talus_repair_pending"] for each in midway)
    assert all(each[UNDER_REPLICATED] for each in midway)
    progress = [each["talus_repair_progress_percent"] for each in midway]
    assert min(progress) < 100
    cluster.await_copies(2 * first.chunks())
    joiner.await_metric("talus_repair_progress_percent", 100)
    assert_holds_all(joiner, objects)


def test_a_wiped_node_comes_back_as_a_new_member(cluster, rng):
    first, second, wiped = cluster.grow(3)
    objects = first.fill(rng, 10, 20 * KIB)
    old_id = wiped.id
    wiped.kill()
    shutil.rmtree(wiped.folder)
    wiped.start()
    assert wiped.id != old_id
    members = {first.id, second.id, wiped.id}
    wait_until(lambda: set(first.roster()) == members, "the old member is gone")
    cluster.await_copies(30)

    first.kill()
    objects |= wiped.fill(rng, 1, KIB)
    assert_holds_all(wiped, objects)


@pytest.mark.parametrize("keeps_index", [False, True])
def test_a_node_that_lost_only_its_packs_gets_them_again(cluster, rng, keeps_index):
    first, second = cluster.grow(2)
    objects = first.fill(rng, 10, 20 * KIB)
    second.stop()
    for pack in second.packs():
        pack.unlink()
    if not keeps_index:
        shutil.rmtree(second.folder / "index")
    second.start().await_metric("talus_repair_fetched_chunks_total", 10)
    cluster.await_copies(20)
    assert_holds_all(second, objects)


def test_a_flipped_byte_is_never_served_and_is_mended(cluster, rng):
    first, second, third = cluster.grow(3)
    objects = first.fill(rng, 3, 20 * KIB)
    cluster.await_copies(9)
    flip_a_byte_of(second, next(iter(objects.values())))
    second.assert_serves(objects)
    assert [node for node in cluster.nodes if node.metric(MISMATCHES)] == [second]
    cluster.await_copies(9)
    assert_holds_all(second, objects)


def test_a_damaged_copy_is_counted_once(cluster, rng):
    first, _ = cluster.grow(2)
    objects = first.fill(rng, 1, 20 * KIB)
    flip_a_byte_of(first, *objects.values())
    first.assert_serves(objects)
    assert first.metric(MISMATCHES) == 1


def test_a_chunk_that_is_damaged_everywhere_is_reported_until_it_is_uploaded_again(cluster, rng):
    nodes = cluster.grow(2)
    objects = nodes[0].fill(rng, 3, 20 * KIB)
    path, data = next(iter(objects.items()))
    for node in nodes:
        flip_a_byte_of(node, data)
    assert nodes[0].call("GET", path).error == (500, "InternalError")
    for node in nodes:
        node.await_metric("talus_unrecoverable_chunks", 1)
    # The damage is not forgotten, and repair does not keep trying.
    nodes[1].restart()
    nodes[1].await_metric("talus_unrecoverable_chunks", 1)
    nodes[1].await_metric("talus_repair_pending", 0)
    (row,) = nodes[1].admin_json("damage", status=3)["damaged"]
    assert (f"/{row['bucket']}/{row['key']}", row["missing_bytes"]) == (path, len(data))

    nodes[1].put(path, data)
    assert nodes[0].admin_json("damage")["damaged_objects"] == 0
    nodes[0].assert_serves(objects)
    for node in nodes:
        node.await_metric("talus_unrecoverable_chunks", 0)


def test_a_drain_notices_that_the_last_owner_has_only_a_damaged_copy(cluster, rng):
    staying, leaving = cluster.grow(2)
    objects = staying.fill(rng, 3, 20 * KIB)
    cluster.await_copies(6)
    flip_a_byte_of(staying, next(iter(objects.values())))
    assert staying.admin_json("node", "remove", leaving.id)["state"] == "removed"
    assert leaving.wait() == 0
    staying.assert_serves(objects)


def test_a_drain_waits_while_the_last_copy_cannot_be_read(cluster, rng):
    staying, leaving = cluster.grow(2)
    objects = staying.fill(rng, 1, 20 * KIB)
    ((path, data),) = objects.items()
    cluster.await_copies(2)
    (pack,) = leaving.packs()
    intact = pack.read_bytes()
    for node in cluster.nodes:
        flip_a_byte_of(node, data)
    assert leaving.call("GET", path).error == (500, "InternalError")
    answer = staying.admin_wire.ok("DELETE", f"/admin/nodes/{leaving.id}")
    assert json.loads(answer.body)["state"] == "draining"
    assert json.loads(answer.body)["unrecoverable_chunks"] == 1

    with pack.open("r+b") as file:
        file.write(intact)
    assert leaving.wait() == 0
    staying.assert_serves(objects)
