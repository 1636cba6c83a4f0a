"""Backups of a store on drives, restores onto drives, and the offline commands over shards."""

import json

from backups import back_up, restore
from drives import destroy, files_on, unplug, with_drives
from node import talus
from shards import QUICK, is_laid_out, rot, sharded_node, shards_on
from stacking import assert_reads


def fsck(node, status):
    result = talus("fsck", "--data", node.folder, "--json")
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout)


def test_a_backup_without_two_drives_is_restored_onto_others(new_node, rng, tmp_path):
    node, objects = sharded_node(new_node, rng)
    for drive in node.drives[1:3]:
        unplug(drive)
    back_up(node, tmp_path / "backups")
    copy = with_drives(new_node(*QUICK), 4)
    restore(tmp_path / "backups", copy, *(f"--drive={drive}" for drive in copy.drives))
    assert is_laid_out(copy.drives, 2, 2)
    assert not files_on([copy.folder], "pack") + files_on([copy.folder], "extent")
    assert fsck(copy, 0)["clean"]
    for drive in copy.drives[:2]:
        destroy(drive)
    assert_reads(copy.start().wire, objects)


def test_fsck_and_export_decode_around_two_missing_drives(new_node, rng, tmp_path):
    node, objects = sharded_node(new_node, rng)
    node.stop()
    assert fsck(node, 0)["checked_chunks"] > len(objects)
    for drive in node.drives[:2]:
        unplug(drive)
    report = fsck(node, 3)
    assert [problem["kind"] for problem in report["problems"]] == ["drive", "drive"]
    assert report["damaged"] == []
    result = talus("export", "--data", node.folder, "--to", tmp_path / "out")
    assert result.returncode == 0, result.stderr
    for path, data in objects.items():
        assert (tmp_path / "out" / path[1:]).read_bytes() == data


def test_fsck_names_a_rotten_shard_and_the_objects_of_too_many(new_node, rng):
    node, _ = sharded_node(new_node, rng)
    node.stop()
    largest = max(shard.size for shard in shards_on(node.drives))
    shards = {shard.index: shard for shard in shards_on(node.drives) if shard.size == largest}
    rot(shards[5], largest // 2)
    report = fsck(node, 3)
    problem = {"kind": "shard", "detail": f"{shards[5].path} is damaged or missing"}
    assert (report["problems"], report["damaged"]) == ([problem], [])
    rot(shards[4], largest // 2)
    rot(shards[1], largest // 2)
    assert len(fsck(node, 3)["damaged"]) == 1
