"""Drives that rot, fail, fill up or hang, and files that go missing, under a node's shards."""

import errno
import os
import shutil

import pytest
from drives import await_drive_log, destroy, files_on, plug, unplug, with_drives
from faulty import FaultyDisk
from node import KIB, MIB, ROOT_KEYS, wait_until
from shards import (
    HEALS_SOON,
    QUICK,
    await_layout,
    by_extent,
    is_laid_out,
    rot,
    sharded_node,
    shards_on,
)
from stacking import LABEL_SIZE, assert_reads, repack, report_of, upload


def largest_extent(node):
    """Its shards, in order."""
    shards = max(by_extent(node.drives).values(), key=lambda shards: shards[0].size)
    return sorted(shards, key=lambda shard: shard.index)


def contents(shards):
    """Without the labels, whose stamps rise."""
    return [shard.path.exists() and shard.path.read_bytes()[LABEL_SIZE:] for shard in shards]


@pytest.mark.parametrize("index", [0, 5])
def test_the_scrub_finds_rot_in_data_and_in_parity_and_has_it_mended(new_node, rng, index):
    node, _ = sharded_node(new_node, rng)
    shards = largest_extent(node)
    before = contents(shards)
    rot(shards[index], rng.randrange(shards[index].size))
    node.admin("scrub", "run")
    wait_until(lambda: contents(shards) == before, "the shard is mended")
    assert node.metrics()["talus_scrub_damaged_chunks_total"] == 1
    assert f"{shards[index].path} is damaged or missing" in node.log


def test_rot_in_every_shard_is_read_around_and_mended_if_it_is_in_different_places(new_node, rng):
    node, objects = sharded_node(new_node, rng)
    shards = largest_extent(node)
    before = contents(shards)
    node.stop()
    for shard in shards:
        rot(shard, shard.index // 2 * 8 * KIB + 100)
    assert_reads(node.start().wire, objects)
    node.admin("scrub", "run")
    wait_until(lambda: contents(shards) == before, "every shard is mended")
    assert report_of(node, "damage")["damaged"] == []


def test_a_rotten_shard_is_never_decoded_from(new_node, rng):
    """Too little is left of one block. Decoding from the rot would write a wrong shard."""
    node, objects = sharded_node(new_node, rng)
    shards = largest_extent(node)
    node.stop()
    shards[1].path.unlink()
    for shard in shards[4:]:
        rot(shard, 200 * KIB)
    node.start().admin("scrub", "run")
    wait_until(lambda: node.metrics()["talus_unrecoverable_chunks"], "the loss is known")
    assert not shards[1].path.exists()
    damaged = [row["key"] for row in report_of(node, "damage", status=3)["damaged"]]
    assert len(damaged) == 1
    del objects[f"/data/{damaged[0]}"]
    assert_reads(node.wire, objects)


def test_a_shard_of_another_extent_does_not_pass_for_one(new_node, rng):
    node, objects = sharded_node(new_node, rng)
    first = largest_extent(node)
    before = contents(first)
    node.wire.ok("PUT", "/other")
    node.wire.ok("PUT", "/other/key", rng.randbytes(5 * MIB))
    repack(node)
    other = largest_extent(node)
    node.stop()
    first[0].path.unlink()
    shutil.copy(other[4].path, first[4].path)
    assert_reads(node.start().wire, objects)
    wait_until(lambda: contents(first) == before, "both shards are mended")


def test_short_files_are_mended_and_never_deleted(new_node, rng):
    node, objects = sharded_node(new_node, rng)
    shards = largest_extent(node)
    before = contents(shards)
    node.stop()
    os.truncate(shards[0].path, 10)
    os.truncate(shards[2].path, shards[2].size // 2)
    assert_reads(node.start().wire, objects)
    wait_until(lambda: contents(shards) == before, "both shards are mended")


@pytest.mark.parametrize("number", [errno.EIO, errno.EMFILE])
def test_errors_at_a_start_delete_nothing(new_node, rng, tmp_path, number):
    disk = FaultyDisk(tmp_path)
    node, objects = sharded_node(new_node, rng, "--orphan-grace", "0", env=ROOT_KEYS | disk.env)
    shards = shards_on(node.drives)
    before = contents(shards)
    node.stop()
    disk.fail("read", number, ".extent")
    node.start()
    assert node.wire.call("GET", "/data/small0").status in (500, 503)
    for command in [("gc", "run"), ("scrub", "run"), ("repack", "run")]:
        node.admin(*command)
    disk.heal()
    assert contents(shards) == before
    assert_reads(node.wire, objects)


FAULTS = [("write", errno.EIO), ("write", errno.EROFS), ("sync", errno.EIO), ("freeze", 0)]


@pytest.mark.parametrize("kind, number", FAULTS)
def test_a_drive_that_fails_under_repack_costs_only_itself(new_node, rng, tmp_path, kind, number):
    disk = FaultyDisk(tmp_path)
    node, objects = sharded_node(new_node, rng, "--repack-after", "1h", env=ROOT_KEYS | disk.env)
    objects["/data/new"] = rng.randbytes(MIB)
    node.wire.ok("PUT", "/data/new", objects["/data/new"])
    disk.fail(kind, number, f"{node.drives[2]}/")
    repack(node)
    await_drive_log(node, node.drives[2], "is out of service")
    assert (3, 2) in {shard.geometry for shard in shards_on(node.drives)}
    assert_reads(node.wire, objects)
    disk.heal()
    await_drive_log(node, node.drives[2], "is in order again")
    wait_until(lambda: repack(node) and is_laid_out(node.drives, 4, 2), "it has its share again")
    assert_reads(node.wire, objects)


def test_a_read_goes_around_a_drive_that_hangs(new_node, rng, tmp_path):
    disk = FaultyDisk(tmp_path)
    node, objects = sharded_node(new_node, rng, env=ROOT_KEYS | disk.env)
    hung = largest_extent(node)[1].drive
    disk.fail("freeze", 0, f"{hung}/")
    assert_reads(node.wire, objects)
    await_drive_log(node, hung, "is out of service (hung)")
    node.stop()


def test_a_small_drive_that_fills_up_costs_only_itself(new_node, rng, mounts):
    node = with_drives(new_node(*QUICK, "--disk-reserve", "2MiB"), 6)
    mounts.tmpfs(node.drives[0], "14m")
    node.start().wire.ok("PUT", "/data")
    objects = {}
    for number in range(5):
        added = {f"/data/{number}": rng.randbytes(10 * MIB)}
        upload(node.wire, added)
        repack(node)
        objects |= added
    assert {shard.geometry for shard in shards_on(node.drives)} == {(4, 2), (3, 2)}
    node.stop()
    for drive in node.drives[1:3]:
        destroy(drive)
    assert_reads(node.start().wire, objects)


def test_the_copies_in_packs_stay_until_every_shard_is_sound(new_node, rng):
    """The copies wait for the fence for twice as long as the version does for repack."""
    node = with_drives(new_node(*QUICK, *HEALS_SOON, "--repack-after", "3s"), 6).start()
    node.wire.ok("PUT", "/data")
    objects = {"/data/key": rng.randbytes(MIB)}
    upload(node.wire, objects)
    wait_until(lambda: len(shards_on(node.drives)) == 6, "the extent is written")
    for shard in shards_on(node.drives):
        if shard.index < 3:
            shard.path.unlink()
    node.kill()
    assert_reads(node.start().wire, objects)
    wait_until(lambda: not files_on(node.drives, "pack"), "the extent is healed from the packs")
    await_layout([node], node.drives, 4, 2)
    node.stop()
    for drive in node.drives[:2]:
        unplug(drive)
    assert_reads(node.start().wire, objects)


def test_the_last_needed_shards_are_saved_from_a_drive_that_is_read_only(new_node, rng, tmp_path):
    disk = FaultyDisk(tmp_path)
    node, objects = sharded_node(new_node, rng, env=ROOT_KEYS | disk.env)
    node.stop()
    for drive in node.drives[:2]:
        destroy(drive)
    disk.fail("write", errno.EROFS, f"{node.drives[2]}/")
    node.start()
    await_drive_log(node, node.drives[2], "is out of service (failed)")
    for drive in node.drives[:2]:
        assert node.admin("drive", "replace", drive).returncode == 0
    wait_until(lambda: node.status()["protection"]["drive_failures_survived"], "it is healed")
    destroy(node.drives[2])
    assert_reads(node.wire, objects)


def test_a_drain_ends_though_a_shard_is_unreadable_and_another_has_vanished(
    new_node, rng, tmp_path
):
    disk = FaultyDisk(tmp_path)
    node, objects = sharded_node(new_node, rng, env=ROOT_KEYS | disk.env)
    node.wire.ok("PUT", "/other")
    node.wire.ok("PUT", "/other/key", rng.randbytes(MIB))
    repack(node)
    first, second = shards_on(node.drives[:1])[:2]
    first.path.unlink()
    disk.fail("read", errno.EIO, str(second.path))
    assert node.admin("drive", "remove", node.drives[0]).returncode == 0
    await_layout([node], node.drives[1:], 3, 2)
    assert_reads(node.wire, objects)


def test_a_shard_that_cannot_be_opened_is_rebuilt(new_node, rng):
    node, _ = sharded_node(new_node, rng)
    shard = largest_extent(node)[4]
    (before,) = contents([shard])
    shard.path.unlink()
    shard.path.symlink_to(shard.path.name)
    node.admin("scrub", "run")
    wait_until(lambda: not shard.path.is_symlink(), "a file is in its place")
    assert contents([shard]) == [before]


def test_repack_goes_around_a_drive_whose_quota_is_used_up(new_node, rng, tmp_path):
    disk = FaultyDisk(tmp_path)
    node, objects = sharded_node(new_node, rng, env=ROOT_KEYS | disk.env)
    disk.fail("write", errno.EDQUOT, f"{node.drives[0]}/packs/")
    objects["/data/new"] = rng.randbytes(MIB)
    node.wire.ok("PUT", "/data/new", objects["/data/new"])
    wait_until(lambda: not files_on(node.drives, "pack"), "it is repacked")
    assert (3, 2) in {shard.geometry for shard in shards_on(node.drives)}
    assert_reads(node.wire, objects)


def test_nothing_is_repacked_onto_too_few_drives(new_node, rng):
    """Its copies on the drives that are away would count as surplus, and go when those return."""
    node = with_drives(new_node(*QUICK, "--repack-after", "1h"), 4).start()
    node.wire.ok("PUT", "/data")
    objects = {"/data/key": rng.randbytes(MIB)}
    upload(node.wire, objects)
    kept = files_on(node.drives, "pack")[0].parents[1]
    away = [drive for drive in node.drives if drive != kept]
    for drive in away:
        unplug(drive)
        await_drive_log(node, drive, "is out of service")
    result = node.admin("repack", "run")
    assert "too few drives are in service" in result.stderr
    node.stop()
    destroy(kept)
    for drive in away:
        plug(drive)
    repack(node.start())
    assert_reads(node.wire, objects)


def test_a_dead_disk_that_is_still_mounted_keeps_no_space_on_the_others(new_node, rng, tmp_path):
    disk = FaultyDisk(tmp_path)
    node, objects = sharded_node(new_node, rng, *HEALS_SOON, env=ROOT_KEYS | disk.env)
    dead, *rest = node.drives
    disk.rules.write_text("\n".join(f"{kind} {errno.EIO} {dead}/" for kind in ("read", "write")))
    await_layout([node], rest, 3, 2)
    for path in objects:
        node.wire.ok("DELETE", path)
    repack(node)
    assert shards_on(rest) == []


def test_shards_rotten_in_different_places_are_mended_while_a_drive_is_away(new_node, rng):
    node, _ = sharded_node(new_node, rng)
    away, *shards = largest_extent(node)
    before = contents(shards)
    unplug(away.drive)
    for shard in shards[:2]:
        rot(shard, shard.index * 8 * KIB)
    node.admin("scrub", "run")
    wait_until(lambda: contents(shards) == before, "both are mended")
