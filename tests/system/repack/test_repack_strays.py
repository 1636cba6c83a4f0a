"""A damaged extent without a row stays until the operator removes it, and holds up nothing else."""

import shutil

import pytest
from node import MIB, wait_until
from stacking import (
    NO_GRACE,
    assert_reads,
    dumps,
    extents,
    files_with,
    images,
    repack,
    report_of,
    stack_spans,
)
from tamper import flip, put_back_metadata, save_metadata


def rot_header(path):
    start, _, _ = stack_spans(path)[1]
    flip(path, start + 20)


def complaints(node, stray):
    return [item for item in node.status()["todo"] if stray.stem in item["text"]]


def fail_to_repack(node, stray):
    result = node.admin("repack", "run")
    assert result.returncode != 0 and stray.stem in result.stdout


@pytest.fixture
def node(new_node, rng):
    """It has one object in one extent."""
    node = new_node(*NO_GRACE).start()
    node.wire.ok("PUT", "/data")
    node.old, node.new = dumps(rng, 2, size=MIB)
    node.wire.ok("PUT", "/data/old", node.old)
    repack(node)
    return node


@pytest.fixture
def stray(node):
    """As a crash leaves it, after the extent was replaced and before its file was unlinked."""
    (path,) = extents(node)
    content = path.read_bytes()
    node.wire.ok("PUT", "/data/new", node.new)
    repack(node)
    node.stop()
    assert not path.exists()
    path.write_bytes(content)
    rot_header(path)
    node.start()
    return path


def test_a_run_erases_all_else_and_then_names_the_file(node, stray, rng):
    (large,) = images(rng, 1, size=MIB)
    kept = {"/data/old": node.old, "/data/new": node.new, "/data/large": large}
    gone = {"/data/inline": rng.randbytes(100), "/data/stacked": rng.randbytes(40_000)}
    for path, data in (gone | {"/data/large": large}).items():
        node.wire.ok("PUT", path, data)
    fail_to_repack(node, stray)
    needles = [data[:32] for data in gone.values()]
    assert all(files_with(node.folder, needle) for needle in needles)

    for path in gone:
        node.wire.ok("DELETE", path)
    fail_to_repack(node, stray)
    assert [files_with(node.folder, needle) for needle in needles] == [[], []]
    assert stray.exists()
    assert_reads(node.wire, kept)


def test_the_status_names_the_file_until_it_is_removed(node, stray):
    [item] = wait_until(lambda: complaints(node, stray), "the status names the file")
    assert item["tone"] == "warn" and item["command"].startswith("talus admin damage")
    assert report_of(node, "damage")["damaged"] == []
    stray.unlink()
    repack(node)
    assert node.status()["todo"] == []
    node.restart()
    assert repack(node)["extents"] == len(extents(node))
    assert_reads(node.wire, {"/data/old": node.old, "/data/new": node.new})


def test_the_status_counts_several_files_and_the_log_names_each(node, stray):
    node.stop()
    other = shutil.copy(stray, stray.with_stem("1" * 15 + "0"))
    assert node.start().admin("repack", "run").returncode != 0
    [item] = node.status()["todo"]
    assert "one of 2" in item["text"]
    node.stop()
    assert all(f"extent {path.stem} has no row" in node.log for path in [stray, other])


def test_damage_names_the_object_that_needs_the_file(node, tmp_path):
    node.stop()
    save_metadata(node, tmp_path)
    node.start().wire.ok("PUT", "/data/new", node.new)
    repack(node)
    node.stop()
    (stray,) = extents(node)
    rot_header(stray)
    put_back_metadata(node, tmp_path)

    assert node.start().admin("repack", "run").returncode != 0
    assert complaints(node, stray)
    assert [item["key"] for item in report_of(node, "damage", status=3)["damaged"]] == ["old"]
    assert stray.exists()
