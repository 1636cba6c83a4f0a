"""One node's extents, cut into shards over its drives: what they cost, and what they survive."""

import itertools
import shutil

import pytest
from cluster import in_parallel
from drives import await_drive_log, destroy, disk_bytes, files_on, plug, unplug, with_drives
from node import KIB, MIB, wait_until
from sealing import SSE, WITH_MASTER_KEY
from shards import (
    HEALS_SOON,
    QUICK,
    await_layout,
    by_extent,
    is_laid_out,
    mixed_objects,
    sharded_node,
    shards_on,
)
from stacking import assert_reads, dumps, numbered, repack, report_of, upload


@pytest.mark.parametrize(
    "count, flags, geometry",
    [
        (1, [], (1, 0)),
        (2, [], (1, 1)),
        (3, [], (1, 2)),
        (3, ["--parity", "1"], (2, 1)),
        (4, [], (2, 2)),
        (6, ["--copies", "4"], (3, 3)),
        (10, [], (8, 2)),
    ],
)
def test_the_geometry_is_the_cheapest_that_the_drives_allow(new_node, rng, count, flags, geometry):
    node = with_drives(new_node(*QUICK, *flags), count).start()
    node.wire.ok("PUT", "/data")
    objects = numbered(dumps(rng, 2, MIB))
    upload(node.wire, objects)
    repack(node)
    assert is_laid_out(node.drives, *geometry)
    assert_reads(node.wire, objects)


@pytest.mark.parametrize("size", [24 * KIB, 16 * MIB])
def test_six_drives_take_little_more_than_one_and_a_half_times_the_data(new_node, rng, size):
    node = with_drives(new_node(*QUICK), 6).start()
    node.wire.ok("PUT", "/data")
    objects = {f"/data/{i}": rng.randbytes(size) for i in range(48 * MIB // size)}
    in_parallel(lambda item: node.wire.ok("PUT", *item), objects.items())
    repack(node)
    assert 1.5 < disk_bytes(*node.drives) / (48 * MIB) <= 1.65
    assert not files_on([node.folder], "pack") + files_on([node.folder], "extent")


def test_every_object_is_whole_without_any_two_drives(new_node, rng):
    node, objects = sharded_node(new_node, rng)
    node.stop()
    for pair in itertools.combinations(node.drives, 2):
        for drive in pair:
            unplug(drive)
        assert_reads(node.start().wire, objects)
        first = rng.randrange(3 * MIB - 70_000)
        part = node.wire.ok("GET", "/data/large", headers={"range": f"bytes={first}-"}).body
        assert part == objects["/data/large"][first:]
        node.stop()
        for drive in pair:
            plug(drive)


def test_with_three_drives_away_a_read_waits_and_nothing_is_given_up(new_node, rng):
    node, objects = sharded_node(new_node, rng, "--orphan-grace", "0")
    node.stop()
    before = [shard.path for shard in shards_on(node.drives)]
    away = [shard.drive for shard in shards_on(node.drives) if shard.index < 3][:3]
    for drive in away:
        unplug(drive)
    node.start()
    assert 503 in {node.wire.call("GET", path).status for path in objects if "small" in path}
    report_of(node, "gc", "run")
    for drive in away:
        plug(drive)
        await_drive_log(node, drive, "is in order again")
    assert_reads(node.wire, objects)
    assert [shard.path for shard in shards_on(node.drives)] == before


def test_encrypted_objects_go_into_shards_too(new_node, rng):
    node = with_drives(new_node(*QUICK, env=WITH_MASTER_KEY), 6).start()
    node.wire.ok("PUT", "/data")
    objects = mixed_objects(rng)
    for path, data in objects.items():
        node.wire.ok("PUT", path, data, headers={SSE: "AES256"})
    repack(node)
    assert not files_on(node.drives, "pack")
    node.stop()
    for drive in node.drives[:2]:
        destroy(drive)
    assert_reads(node.start().wire, objects)


def test_a_lost_drive_is_healed_on_the_rest_and_writes_go_on(new_node, rng):
    node, objects = sharded_node(new_node, rng, *HEALS_SOON)
    unplug(node.drives[0])
    objects["/data/meanwhile"] = rng.randbytes(MIB)
    node.wire.ok("PUT", "/data/meanwhile", objects["/data/meanwhile"])
    wait_until(lambda: not files_on(node.drives, "pack"), "the new object is repacked")
    await_layout([node], node.drives[1:], 3, 2)
    node.stop()
    for drive in node.drives[1:3]:
        unplug(drive)
    assert_reads(node.start().wire, objects)

    for drive in node.drives[:3]:
        plug(drive)
    await_layout([node], node.drives, 4, 2)
    assert_reads(node.wire, objects)


def test_a_spare_drive_takes_a_lost_one_s_shards_and_gives_them_back(new_node, rng):
    node, objects = sharded_node(new_node, rng, *HEALS_SOON, count=12)
    before = {shard.path for shard in shards_on(node.drives)}
    lost = min(before).parents[1]
    rest = [drive for drive in node.drives if drive != lost]
    lost_bytes = sum(shard.size for shard in shards_on([lost]))
    unplug(lost)
    await_layout([node], rest, 8, 2)
    assert by_extent(rest).keys() == {path.stem[:-1] for path in before}
    assert node.metrics()["talus_repair_fetched_bytes_total"] == lost_bytes

    plug(lost)
    wait_until(lambda: {shard.path for shard in shards_on(node.drives)} == before, "they are back")
    assert node.metrics()["talus_repair_fetched_bytes_total"] == lost_bytes
    assert_reads(node.wire, objects)


def test_a_seventh_drive_and_another_parity_change_the_geometry(new_node, rng):
    node, objects = sharded_node(new_node, rng)
    node.stop()
    with_drives(node, 7).start()
    await_layout([node], node.drives, 5, 2)
    node.restart("--parity", "3")
    await_layout([node], node.drives, 4, 3)
    node.stop()
    for drive in node.drives[:3]:
        destroy(drive)
    assert_reads(node.start().wire, objects)


def test_a_store_without_drives_gains_them_in_the_background(new_node, rng):
    node = new_node(*QUICK).start()
    node.wire.ok("PUT", "/data")
    objects = mixed_objects(rng)
    upload(node.wire, objects)
    repack(node)
    assert files_on([node.folder], "pack") and files_on([node.folder], "extent")
    node.stop()
    with_drives(node, 6).start()
    wait_until(
        lambda: not files_on([node.folder, *node.drives], "pack")
        and not files_on([node.folder], "extent"),
        "all has moved into shards",
    )
    await_layout([node], node.drives, 4, 2)
    node.kill()
    shutil.rmtree(node.folder)
    destroy(node.drives[0])
    assert_reads(node.start().wire, objects)


def test_a_rebuild_does_not_bring_back_what_was_deleted_meanwhile(new_node, rng):
    node, objects = sharded_node(new_node, rng)
    unplug(node.drives[0])
    await_drive_log(node, node.drives[0], "is out of service")
    for path in objects:
        node.wire.ok("DELETE", path)
    repack(node)
    plug(node.drives[0])
    wait_until(lambda: not shards_on(node.drives), "the drive that is back has lost its shards")
    node.wire.ok("DELETE", "/data")
    node.assert_ends_empty()


def test_healing_resumes_after_a_crash(new_node, rng):
    node = with_drives(new_node(*QUICK, *HEALS_SOON), 11).start()
    objects = {f"/bucket{i}/key": rng.randbytes(2 * MIB) for i in range(12)}
    for path, data in objects.items():
        node.wire.ok("PUT", path.removesuffix("/key"))
        node.wire.ok("PUT", path, data)
    repack(node)
    lost_bytes = sum(shard.size for shard in shards_on(node.drives[:1]))
    destroy(node.drives[0])
    node.restart("--repair-rate", "1MiB")
    done = wait_until(lambda: node.metrics()["talus_repair_fetched_bytes_total"], "it has begun")
    node.kill()
    node.flags += ["--repair-rate", "1GiB"]
    await_layout([node.start()], node.drives[1:], 8, 2)
    assert node.metrics()["talus_repair_fetched_bytes_total"] <= lost_bytes - done
    assert_reads(node.wire, objects)
