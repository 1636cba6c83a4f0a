"""How a node tells its drives apart, and which folders it refuses or leaves alone."""

import shutil

import pytest
from drives import await_drive_log, drive_paths, files_on, plug, unplug, with_drives
from node import MIB, ROOT_KEYS, refusal, wait_until
from shards import HEALS_SOON, await_layout, sharded_node, shards_on
from stacking import assert_reads, repack


def swap(first, second):
    aside = first.with_suffix(".aside")
    first.rename(aside)
    second.rename(first)
    aside.rename(second)


def files_of(node):
    return {(shard.path.name, shard.path.stat().st_ino) for shard in shards_on(node.drives)}


def test_drives_whose_paths_were_swapped_are_recognised(new_node, rng):
    node, objects = sharded_node(new_node, rng)
    before = files_of(node)
    node.stop()
    for first, second in zip(node.drives, node.drives[1:]):
        swap(first, second)
    assert_reads(node.start().wire, objects)
    assert "out of service" not in node.log
    swap(*node.drives[:2])
    for drive in node.drives[:2]:
        await_drive_log(node, drive, "is in order again")
    await_layout([node], node.drives, 4, 2)
    assert files_of(node) == before


def test_a_drive_is_found_at_a_new_path_and_kept_without_its_flag(new_node, rng):
    node, objects = sharded_node(new_node, rng)
    node.stop()
    moved = node.drives[0].rename(node.drives[0].with_name("elsewhere"))
    node.flags = [flag for flag in node.flags if "--drive" not in flag] + [f"--drive={moved}/"]
    assert_reads(node.start().wire, objects)
    assert "out of service" not in node.log


def test_nothing_is_written_where_a_mount_has_vanished(new_node, rng, mounts):
    node = with_drives(new_node("--repack-after", "1s", *HEALS_SOON), 6)
    mounts.tmpfs(node.drives[0])
    node.start().wire.ok("PUT", "/data")
    objects = {"/data/before": rng.randbytes(MIB), "/data/after": rng.randbytes(MIB)}
    node.wire.ok("PUT", "/data/before", objects["/data/before"])
    repack(node)
    node.stop()
    mounts.unmount(node.drives[0])
    node.start().wire.ok("PUT", "/data/after", objects["/data/after"])
    wait_until(lambda: not files_on(node.drives, "pack"), "all is repacked")
    await_layout([node], node.drives[1:], 3, 2)
    assert list(node.drives[0].iterdir()) == []
    assert_reads(node.wire, objects)


def test_another_node_s_drive_is_never_used(new_node, rng):
    first, _ = sharded_node(new_node, rng, count=4)
    second, objects = sharded_node(new_node, rng, count=4)
    for node in first, second:
        node.stop()
    before = files_of(first)
    assert "a drive of another node" in refusal(second.folder, "--drive", first.drives[0])
    swap(first.drives[0], second.drives[0])
    assert_reads(second.start().wire, objects)
    assert f"drive {second.drives[0]} is out of service (missing)" in second.log
    repack(second)
    second.stop()
    swap(first.drives[0], second.drives[0])
    assert files_of(first) == before


def test_a_copy_of_a_drive_is_not_a_second_drive(new_node):
    node = with_drives(new_node(), 2).start()
    node.stop()
    copy = shutil.copytree(node.drives[0], node.drives[0].with_name("copy"))
    assert "are the same drive" in refusal(node.folder, *node.flags, "--drive", copy)


def test_drives_on_one_file_system_get_a_warning(new_node):
    node = with_drives(new_node(), 2).start()
    assert f"{node.drives[0]} and {node.drives[1]} lie on one file system" in node.log


def test_a_list_of_drives_may_be_typed_loosely(new_node):
    node = new_node()
    drives = drive_paths(node, 3)
    node.env["TALUS_DRIVE"] = f" {drives[0]}/ , {drives[1]},{drives[2]}/.,\r"
    node.start()
    assert all((drive / "identity").exists() for drive in drives)
    unplug(drives[2])
    await_drive_log(node, drives[2], "is out of service")
    plug(drives[2])


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--drive", "{data}"], "is the data folder"),
        (["--drive", "{data}-1", "--drive", "{data}-1/"], "is named twice"),
        (["--drive", "~/disk"], "without the ~"),
        (["--drive", ""], "names no folder"),
        (["--drive", "{data}-{{1...4}}"], "is not expanded"),
        (["--drive", ",".join(f"{{data}}-{i}" for i in range(64))], "at most 63 drives"),
        (["--drive", "{data}-1", "--hold-format"], "need format 2"),
        (["--parity", "0"], "a number from 1 to 6"),
        (["--parity", "2", "--copies", "3"], "set the same thing"),
        (["--zone", "rack 1"], "a zone has 1 to 63"),
        (["--heal-after", "30"], "a time with a unit"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(tmp_path, flags, message):
    data = tmp_path / "data"
    flags = [flag.format(data=data) for flag in flags]
    assert message in refusal(data, *flags, env=ROOT_KEYS, status=2)
    assert list(tmp_path.iterdir()) == []
