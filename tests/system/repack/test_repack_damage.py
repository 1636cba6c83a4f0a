"""What a bad byte in an extent costs, who names it, and how it heals."""

import http.client
import json

import pytest
from node import MIB, talus, wait_until
from stacking import (
    NO_GRACE,
    assert_reads,
    chunk_bytes,
    dumps,
    extents,
    numbered,
    repack,
    report_of,
    stack_spans,
    upload,
)
from tamper import Rows, flip, put_back_metadata, save_metadata


@pytest.fixture
def stacked(new_node, rng):
    """A stopped node with four versions in one extent."""
    node = new_node(*NO_GRACE).start()
    node.wire.ok("PUT", "/data")
    node.objects = numbered(dumps(rng, 4, size=MIB))
    upload(node.wire, node.objects)
    repack(node)
    node.stop()
    return node


def rot(node, where, stack=1):
    (path,) = extents(node)
    start, header_end, end = stack_spans(path)[stack]
    if where == "file":
        path.unlink()
    elif where == "tail":
        path.write_bytes(path.read_bytes()[: header_end + 100])
    else:
        offsets = {"label": 10, "header": start + 20, "top": header_end + 100, "bottom": end - 1}
        flip(path, offsets[where])


def is_readable(node, path):
    try:
        reply = node.wire.call("GET", path)
    except http.client.IncompleteRead:
        return False
    assert reply.status == 500 or reply.body == node.objects[path]
    return reply.status == 200


def unreadable(node):
    return {path for path in node.objects if not is_readable(node, path)}


def named_in(report):
    return {f"/{row['bucket']}/{row['key']}" for row in report["damaged"]}


def await_counted_loss(node):
    """Repack salvages an extent only once repair has found no intact copy of it."""
    wait_until(lambda: node.metrics()["talus_unrecoverable_chunks"], "repair counts the loss")


def fsck(node, status):
    result = talus("fsck", "--data", node.folder, "--json")
    assert result.returncode == status, result.stdout + result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize("where", ["header", "top", "bottom", "tail", "file"])
def test_fsck_scrub_damage_and_export_name_exactly_what_cannot_be_read(stacked, tmp_path, where):
    rot(stacked, where)
    lost = {"/data/00"} if where == "bottom" else set(stacked.objects)
    assert named_in(fsck(stacked, 3)) == lost
    assert talus("export", "--data", stacked.folder, "--to", tmp_path / "out").returncode == 3
    exported = {f"/data/{path.name}": path.read_bytes() for path in tmp_path.glob("out/data/*")}
    assert exported == {path: data for path, data in stacked.objects.items() if path not in lost}

    stacked.start()
    assert named_in(report_of(stacked, "scrub", "run", status=3)) == lost
    assert unreadable(stacked) == lost
    await_counted_loss(stacked)
    repack(stacked)
    assert named_in(report_of(stacked, "damage", status=3)) == lost
    assert unreadable(stacked) == lost


def test_a_range_needs_only_the_stacks_that_it_touches(stacked):
    rot(stacked, "top", stack=-1)
    stacked.start()
    for path, data in stacked.objects.items():
        reply = stacked.wire.call("GET", path, headers={"range": "bytes=0-199999"})
        assert reply.body == data[:200_000]


def test_a_damaged_label_costs_nothing(stacked):
    rot(stacked, "label")
    (path,) = extents(stacked)
    before = path.read_bytes()
    assert named_in(report_of(stacked.start(), "scrub", "run")) == set()
    wait_until(lambda: path.read_bytes() != before, "repair writes the file anew")
    assert_reads(stacked.wire, stacked.objects)


def test_uploading_the_newest_version_again_heals_the_older_ones(stacked):
    rot(stacked, "top")
    stacked.start().wire.ok("PUT", "/data/again", stacked.objects["/data/03"])
    assert stacked.wire.read("/data/again") == stacked.objects["/data/03"]
    repack(stacked)
    assert_reads(stacked.wire, stacked.objects)
    assert stacked.pack_bytes() == 0
    stacked.stop()
    assert fsck(stacked, 0)["damaged_chunks"] == 0


@pytest.mark.parametrize("where", ["header", "bottom", "file"])
def test_an_upload_heals_its_own_chunks_and_the_rest_can_be_deleted(stacked, where):
    rot(stacked, where)
    stacked.start().wire.ok("PUT", "/data/again", stacked.objects["/data/00"])
    repack(stacked)
    stacked.restart()
    assert is_readable(stacked, "/data/00")
    assert stacked.admin("bucket", "delete", "data", "--force").returncode == 0
    repack(stacked)
    assert chunk_bytes(stacked) == 0
    stacked.assert_ends_empty()


def test_damage_that_passes_costs_nothing(stacked):
    (path,) = extents(stacked)
    _, header_end, _ = stack_spans(path)[1]
    flip(path, header_end + 100)
    assert stacked.start().admin("scrub", "run").returncode == 3
    await_counted_loss(stacked)
    repack(stacked)
    flip(path, header_end + 100)
    assert stacked.admin("scrub", "run").returncode == 0
    assert_reads(stacked.wire, stacked.objects)
    repack(stacked)
    assert not path.exists()
    assert_reads(stacked.wire, stacked.objects)


@pytest.mark.parametrize("family", [b"!s3|chunkref-rc|", b"!repack|stack|", b"!repack|extent|"])
def test_a_lost_row_costs_no_object_of_an_export_or_a_backup(stacked, new_node, tmp_path, family):
    Rows(stacked.folder).delete(family)
    assert named_in(fsck(stacked, 3))
    assert talus("export", "--data", stacked.folder, "--to", tmp_path / "out").returncode == 0
    for path, data in stacked.objects.items():
        assert (tmp_path / f"out{path}").read_bytes() == data

    stacked.flags.append("--read-only")
    assert stacked.start().admin("backup", "--to", tmp_path / "backups").returncode == 0
    restored = new_node()
    result = talus("restore", "--from", tmp_path / "backups", "--data", restored.folder)
    assert result.returncode == 0, result.stderr
    assert_reads(restored.start().wire, stacked.objects)


@pytest.mark.parametrize("was_repacked", [False, True])
def test_older_metadata_keeps_the_objects_of_its_time(new_node, rng, tmp_path, was_repacked):
    node = new_node(*NO_GRACE, "--gc-interval", "200ms").start()
    node.wire.ok("PUT", "/data")
    old, new = dumps(rng, 2, size=MIB)
    node.wire.ok("PUT", "/data/old", old)
    if was_repacked:
        repack(node)
    node.stop()
    save_metadata(node, tmp_path)
    node.start().wire.ok("PUT", "/data/new", new)
    repack(node)
    node.stop()
    (stray,) = extents(node)
    put_back_metadata(node, tmp_path)

    node.start()
    wait_until(lambda: not stray.exists(), "the extent without a row is unlinked")
    assert node.wire.read("/data/old") == old
    repack(node)
    node.restart()
    assert node.wire.read("/data/old") == old
