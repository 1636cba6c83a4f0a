"""A pack's mirrors rot, or lie on drives whose reads and writes fail."""

import errno
import shutil

import pytest
from drives import destroy, with_drives
from faulty import FaultyDisk
from landing import DEGRADED, assert_all_readable, await_copies, holders, lose_index
from landing import packs_with, put, start, take_away
from node import MIB, ROOT_KEYS, wait_until
from tamper import flip


def rot(drive, data):
    (pack,) = packs_with([drive], data)
    flip(pack, pack.read_bytes().index(data[:64]) + 100)
    return pack


@pytest.fixture
def disk(tmp_path):
    return FaultyDisk(tmp_path)


@pytest.fixture
def faulty(new_node, disk):
    return start(new_node(env=ROOT_KEYS | disk.env))


@pytest.mark.parametrize(
    "kind, number",
    [
        ("write", errno.EIO),
        ("write", errno.EROFS),
        ("write", errno.ENOSPC),
        ("sync", errno.EIO),
        ("sync", errno.ENOSPC),
        ("hang", 0),
        ("freeze", 0),
    ],
)
def test_a_put_goes_to_other_drives_when_a_mirror_fails(faulty, disk, rng, kind, number):
    bad = holders(faulty, put(faulty, rng))[0]
    disk.fail(kind, number, f"{bad}/")
    data = put(faulty, rng, MIB)
    newest = max(pack.name for pack in packs_with(faulty.drives, data))
    mirrors = [drive for drive in faulty.drives if (drive / "packs" / newest).exists()]
    assert len(mirrors) == 3 and bad not in mirrors
    assert faulty.metrics()[DEGRADED] == 0
    assert_all_readable(faulty)

    faulty.kill()
    disk.heal()
    disk.remount()
    for drive in mirrors[:2]:
        destroy(drive)
    assert_all_readable(faulty.start())


@pytest.mark.parametrize("kind, spared", [("read", 0), ("read", 1), ("read", 2), ("freeze", 2)])
def test_reads_go_round_drives_that_fail_them(faulty, disk, rng, kind, spared):
    bad = holders(faulty, put(faulty, rng, MIB))
    del bad[spared]
    disk.rules.write_text("\n".join(f"{kind} {errno.EIO} {drive}/packs" for drive in bad))
    assert_all_readable(faulty)
    disk.heal()


@pytest.mark.parametrize("parity", [1, 2])
def test_a_mirror_that_a_rebuild_cannot_read_goes_if_the_others_can(new_node, disk, rng, parity):
    faulty = start(new_node(f"--parity={parity}", env=ROOT_KEYS | disk.env))
    data = put(faulty, rng, MIB)
    bad = packs_with(faulty.drives, data)[0]
    lose_index(faulty)
    disk.fail("read", errno.EIO, bad)
    faulty.start()
    wait_until(lambda: not bad.exists(), "the unreadable mirror is gone")
    await_copies(faulty, data, parity + 1)
    assert_all_readable(faulty)


def test_a_mirror_that_a_rebuild_cannot_read_stays_if_it_may_have_more(faulty, disk, rng):
    data = put(faulty, rng)
    neighbour = put(faulty, rng)
    rotten, *unreadable = packs_with(faulty.drives, data)
    lose_index(faulty)
    flip(rotten, 1)
    disk.rules.write_text("\n".join(f"read {errno.EIO} {pack}" for pack in unreadable))
    faulty.start()
    wait_until(lambda: not rotten.exists(), "the pack is healed")
    assert packs_with(faulty.drives, data) == unreadable
    faulty.stop()
    disk.heal()
    assert_all_readable(faulty.start())
    await_copies(faulty, neighbour, 3)


def test_a_rebuild_reads_on_beyond_a_bad_sector_in_every_mirror(faulty, disk, rng):
    packs = packs_with(faulty.drives, put(faulty, rng, 16 * MIB))
    lose_index(faulty)
    rules = [f"sector {number * 5 * MIB} {pack}" for number, pack in enumerate(packs)]
    disk.rules.write_text("\n".join(rules))
    assert_all_readable(faulty.start())


def test_a_rebuild_skips_only_the_stretch_that_no_mirror_can_read(faulty, disk, rng):
    put(faulty, rng, 3 * MIB)
    faulty.objects.clear()
    (name,) = {pack.name for pack in packs_with(faulty.drives, put(faulty, rng))}
    lose_index(faulty)
    disk.fail("sector", 0, name)
    assert_all_readable(faulty.start())


def test_a_record_that_only_some_mirrors_got_is_copied_before_it_is_relied_on(new_node, rng):
    node = start(new_node())
    put(node, rng)
    node.stop()
    shutil.copytree(node.folder / "index", node.folder.with_name("old-index"))
    data = put(node.start(), rng)
    node.kill()
    shutil.rmtree(node.folder / "index")
    node.folder.with_name("old-index").rename(node.folder / "index")
    for pack in packs_with(node.drives, data)[1:]:
        pack.write_bytes(bytes(pack.stat().st_size))
    node.start()
    assert_all_readable(node)
    await_copies(node, data, 3)


@pytest.mark.parametrize("finder", ["scrub", "reuse"])
def test_rot_in_one_mirror_is_mended_from_the_others(new_node, rng, finder):
    node = start(new_node())
    data = put(node, rng)
    neighbour = put(node, rng)
    rotten = rot(holders(node, data)[1], data)
    if finder == "scrub":
        assert node.admin("scrub", "run").returncode == 0
    else:
        node.wire.ok("PUT", "/data/again", data)
    wait_until(lambda: not rotten.exists(), "the rotten pack is gone")
    for held in data, neighbour:
        await_copies(node, held, 3)
    assert_all_readable(node)


def test_mirrors_that_each_have_other_rot_add_up_to_a_whole_pack(new_node, rng):
    node = start(new_node())
    objects = [put(node, rng) for _ in range(3)]
    drives = holders(node, objects[0])
    for data, spared in zip(objects, drives):
        rotten = [rot(drive, data) for drive in drives if drive != spared]
    assert_all_readable(node)
    wait_until(lambda: not any(pack.exists() for pack in rotten), "the rotten pack is gone")
    for data in objects:
        assert [data in pack.read_bytes() for pack in packs_with(node.drives, data)] == [True] * 3
    assert_all_readable(node)


def test_healing_resumes_after_a_kill(new_node, disk, rng):
    node = start(new_node(env=ROOT_KEYS | disk.env), 0)
    data = put(node, rng, MIB)
    node.stop()
    with_drives(node, 3)
    disk.fail("hang", 0, f"{node.drives[0]}/packs/0")
    node.start()
    wait_until(lambda: len(holders(node, data)) == 3, "healing has begun")
    node.kill()
    disk.heal()
    node.start()
    wait_until(lambda: not node.packs(), "the data folder has no packs")
    take_away(node, node.drives[1:], destroy)
    assert_all_readable(node)
