"""Repack among several nodes: who holds an extent, and how a copy is mended."""

import pytest
from node import MIB, wait_until
from shards import await_layout, by_extent
from stacking import (
    LABEL_SIZE,
    NO_GRACE,
    dumps,
    extent_bytes,
    extents,
    numbered,
    stack_spans,
    upload,
)
from tamper import flip


def grow(cluster, count):
    cluster.flags = NO_GRACE
    nodes = cluster.grow(count)
    for node in nodes:
        node.await_metric("talus_format_level", 2)
    return nodes


def store(node, rng, bucket="/data"):
    node.make_bucket(bucket)
    objects = numbered(dumps(rng, 3, size=MIB), bucket)
    upload(node.patient, objects)
    return objects


def test_the_nodes_share_the_work_and_each_extent_lies_on_all_five(cluster, rng):
    nodes = grow(cluster, 5)
    objects = {}
    for number in range(8):
        objects |= store(nodes[0], rng, f"/data-{number}")
    report = nodes[1].admin_json("repack", "run")
    assert (report["waiting_bytes"], report["examined_bytes"] > 0) == (0, True)
    assert sum(node.metric("talus_repack_written_bytes_total") > 0 for node in nodes) > 1
    assert [node.pack_bytes() for node in nodes] == [0] * 5

    folders = [node.folder for node in nodes]
    await_layout(nodes, folders, 3, 2)
    assert len(by_extent(folders)) >= 8
    for node in nodes:
        node.assert_serves(objects)
    assert nodes[2].admin_json("damage")["damaged_objects"] == 0


@pytest.fixture
def three(cluster, rng):
    """Each holds the one extent."""
    nodes = grow(cluster, 3)
    objects = store(nodes[0], rng)
    nodes[0].admin_json("repack", "run")
    return nodes, objects


def rot_top(node, stack):
    (path,) = extents(node)
    flip(path, stack_spans(path)[stack][1] + 100)


@pytest.mark.parametrize("is_read", [True, False])
def test_a_rotten_copy_is_mended_after_a_read_or_a_scrub(three, is_read):
    nodes, objects = three
    (path,) = extents(nodes[0])
    body = path.read_bytes()[LABEL_SIZE:]
    rot_top(nodes[0], 1)
    if is_read:
        nodes[0].assert_serves(objects)
    else:
        assert nodes[1].admin_json("scrub", "run")["damaged_objects"] == 0
    wait_until(lambda: path.read_bytes()[LABEL_SIZE:] == body, "the copy is fetched again")


def test_a_missing_file_is_fetched_at_the_start(three):
    nodes, _ = three
    nodes[0].stop()
    extents(nodes[0])[0].unlink()
    nodes[0].start()
    wait_until(lambda: extent_bytes(nodes[0]) == extent_bytes(nodes[1]), "the file is back")


def test_copies_that_are_all_rotten_in_other_places_make_a_whole_one(three):
    nodes, objects = three
    body = extents(nodes[0])[0].read_bytes()[LABEL_SIZE:]
    for stack, node in enumerate(nodes):
        rot_top(node, stack)
    assert nodes[0].admin_json("scrub", "run")["damaged_objects"] == 0

    def are_mended():
        return all(extents(node)[0].read_bytes()[LABEL_SIZE:] == body for node in nodes)

    wait_until(are_mended, "every copy is whole")
    scrubs = nodes[0].admin_json("scrub", "run")["nodes"]
    assert [row["damaged_chunks"] for row in scrubs] == [0] * 3
    nodes[2].assert_serves(objects)


def test_a_replaced_extent_is_not_unlinked_if_its_successor_is_lost(three):
    nodes, objects = three
    nodes[2].stop()
    del objects["/data/00"]
    nodes[0].patient.ok("DELETE", "/data/00")
    nodes[0].await_down(nodes[2])
    (old,) = extents(nodes[2])
    # A run would purge the log, and the node would then copy the state instead of replaying it.
    nodes[0].admin_json("gc", "run")
    for node in nodes[:2]:
        node.restart("--repack-after", "0s")
    for node in nodes[:2]:
        wait_until(lambda: [each.name != old.name for each in extents(node)] == [True], "a rewrite")
    for node in nodes[:2]:
        extents(node)[0].unlink()

    nodes[2].start()
    wait_until(lambda: not old.exists(), "the old file is unlinked")
    nodes[2].assert_serves(objects)


def test_a_node_that_was_down_gets_its_extents_before_it_drops_its_packs(cluster, rng):
    nodes = grow(cluster, 3)
    objects = store(nodes[0], rng)
    cluster.kill(nodes[2])
    result = nodes[0].command("repack", "run")
    assert (result.returncode, f"node {nodes[2].id} has not finished" in result.stderr) == (1, True)
    assert [node.pack_bytes() > 0 for node in nodes] == [False, False, True]

    nodes[2].start()
    wait_until(lambda: extent_bytes(nodes[2]) == extent_bytes(nodes[0]), "it has the extent")

    def has_dropped():
        nodes[0].admin_json("repack", "run")
        return nodes[2].pack_bytes() == 0

    wait_until(has_dropped, "its packs are gone")
    nodes[2].assert_serves(objects)
