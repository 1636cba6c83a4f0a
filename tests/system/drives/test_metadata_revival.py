"""A node that is started with an empty data folder and its drives comes back whole, or not at
all."""

import errno
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

import pytest
from drives import destroy, plug, unplug, with_drives
from faulty import FaultyDisk
from meta_copies import (
    assert_has,
    await_replacement,
    holders,
    lose_data,
    node_id,
    others,
    put_objects,
    refusal_of,
    start_filled,
)
from node import MIB, ROOT_KEYS, refusal, wait_until
from tamper import fingerprint, flip


@pytest.fixture
def lone(new_node, rng):
    node = with_drives(new_node(), 4)
    node.objects = start_filled(node, rng)
    return node


@pytest.mark.parametrize("lost_copy", [None, 0, 1])
def test_it_comes_back_just_after_a_put(lone, rng, lost_copy):
    old_id = node_id(lone)
    deleted, _ = lone.objects.popitem()
    lone.wire.ok("DELETE", deleted)
    lone.objects |= put_objects(lone.wire, rng, 1, size=MIB)
    lone.kill()
    lose_data(lone)
    if lost_copy is not None:
        destroy(holders(lone)[lost_copy])

    lone.start()
    assert_has(lone, lone.objects)
    assert lone.wire.call("GET", deleted).status == 404
    assert node_id(lone) == old_id
    assert len(holders(lone)) == 2

    lone.objects |= put_objects(lone.wire, rng, 1)
    lone.kill()
    lose_data(lone)
    assert_has(lone.start(), lone.objects)


def test_no_answered_write_is_lost_among_many_that_are_cut_off(lone, rng):
    """The headers fill the log quickly, so that kills also meet renewals of the copies."""

    def write(wire, prefix):
        for number in range(5000):
            path = f"/data/{prefix}-{number}"
            try:
                wire.ok("PUT", path, path.encode(), headers={"x-amz-meta-note": "n" * 1900})
            except (OSError, HTTPException):
                return
            lone.objects[path] = path.encode()

    for turn in range(3):
        goal = len(lone.objects) + rng.randrange(300, 600)
        with ThreadPoolExecutor(4) as pool:
            writers = [pool.submit(write, lone.wire, f"{turn}-{each}") for each in range(4)]
            wait_until(lambda: len(lone.objects) >= goal, "enough is written")
            lone.kill()
        assert [writer.exception() for writer in writers] == [None] * 4
        lose_data(lone)
        lone.start()
    assert_has(lone, lone.objects)


def test_one_drive_is_enough_to_find_the_others(lone):
    lone.kill()
    lose_data(lone)
    lone.flags = [f"--drive={others(lone)[0]}"]
    assert_has(lone.start(), lone.objects)


def test_generated_root_keys_come_back(new_node):
    node = with_drives(new_node(env={}), 2).start()
    keys = (node.folder / "root-keys").read_text()
    node.kill()
    lose_data(node)
    node.start()
    assert (node.folder / "root-keys").read_text() == keys
    files = [node.folder / "root-keys", *node.drives[0].glob("meta-copy/*")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}


@pytest.mark.parametrize("place", ["drives.new", "raft/0", "meta/0"])
def test_a_crash_during_the_rebuild_costs_nothing(lone, tmp_path, place):
    lone.kill()
    lose_data(lone)
    disk = FaultyDisk(tmp_path)
    lone.env |= disk.env
    disk.fail("hang", 0, f"{lone.folder}/{place}")
    lone.launch()
    wait_until(lambda: list(lone.folder.glob(f"{place}*")), "the rebuild gets there")
    lone.kill()
    disk.heal()
    assert_has(lone.start(), lone.objects)
    assert not list(lone.folder.glob("*/damaged-*"))


@pytest.mark.parametrize("name", ["state", "identity", "*1.segment"])
@pytest.mark.parametrize("number", [0, 1])
def test_a_damaged_copy_is_passed_over(lone, name, number):
    lone.kill()
    lose_data(lone)
    flip(next(holders(lone)[number].glob(f"meta-copy/{name}")), 20)
    assert_has(lone.start(), lone.objects)


def test_no_store_is_founded_over_drives_without_a_sound_copy(lone):
    lone.kill()
    lose_data(lone)
    first, second = holders(lone)
    destroy(first)
    flip(second / "meta-copy" / "state", 20)
    before = [fingerprint(drive) for drive in lone.drives]
    assert "its drives belong to a store" in refusal_of(lone)
    assert [fingerprint(drive) for drive in lone.drives] == before
    assert list(lone.folder.iterdir()) == []


def test_a_store_founded_by_mistake_leaves_the_drives_alone(lone):
    lone.kill()
    lose_data(lone)
    flags, lone.flags = lone.flags, []
    lone.start().stop()
    lone.flags = flags
    assert "do not empty its drives" in refusal_of(lone)
    lose_data(lone)
    assert_has(lone.start(), lone.objects)


def test_a_start_that_could_not_tell_the_drives_does_not_have_them_emptied(lone):
    lone.kill()
    lose_data(lone)
    for drive in lone.drives:
        (drive / "identity").rename(drive / "aside")
    assert "cannot use the drive" in refusal_of(lone)
    for drive in lone.drives:
        (drive / "aside").rename(drive / "identity")
    assert "start with an empty --data" in refusal_of(lone)
    lose_data(lone)
    assert_has(lone.start(), lone.objects)


def test_the_drives_of_a_running_node_are_not_taken(lone, tmp_path):
    assert "another process is using it" in refusal(tmp_path / "other", *lone.flags, env=ROOT_KEYS)
    assert not (tmp_path / "other").exists()


def test_an_empty_folder_is_not_filled_from_a_stray_drive_of_another_node(lone, new_node):
    other = with_drives(new_node(), 2).start()
    other.stop()
    stray = holders(other)[0]
    lone.kill()
    lose_data(lone)
    lone.flags.insert(0, f"--drive={stray}")
    assert "drives of different nodes" in refusal_of(lone)
    del lone.flags[0]
    assert_has(lone.start(), lone.objects)


def test_a_drive_that_was_away_does_not_vouch_for_its_own_copy(lone, rng):
    stale, newer = leave_a_stale_copy(lone, rng)
    away = [drive for drive in lone.drives if drive != stale]
    for drive in away:
        unplug(drive)
    assert "only 1 of 4 drives are here" in refusal_of(lone)
    for drive in away:
        plug(drive)
    assert_has(lone.start(), lone.objects | newer)


def leave_a_stale_copy(node, rng):
    """Returns its drive, which is back, and the objects that it has missed."""
    old = holders(node)
    unplug(old[0])
    newer = put_objects(node.wire, rng, 1)
    await_replacement(node, old)
    node.kill()
    lose_data(node)
    plug(old[0])
    return old[0], newer


def test_a_stale_copy_loses_to_a_current_one_and_is_deleted(lone, rng):
    stale, newer = leave_a_stale_copy(lone, rng)
    assert len(holders(lone)) == 3
    assert_has(lone.start(), lone.objects | newer)
    assert f"from the copy on drive {stale}" not in lone.log
    assert len(list(lone.folder.parent.glob("*/meta-copy"))) == 2


def test_a_stale_copy_alone_is_used_only_on_purpose(lone, rng):
    stale, newer = leave_a_stale_copy(lone, rng)
    current = [drive for drive in holders(lone) if drive != stale]
    for drive in current:
        unplug(drive)
    assert "is stale" in refusal_of(lone)

    for drive in lone.drives:
        (drive / "witness").unlink(missing_ok=True)
    assert_has(lone.start(), lone.objects)
    assert lone.wire.call("GET", *newer).status == 404

    # The copies that were given up must not win over what is written from now on.
    lone.objects |= put_objects(lone.wire, rng, 1)
    lone.kill()
    lose_data(lone)
    for drive in current:
        plug(drive)
    assert_has(lone.start(), lone.objects)


def test_a_copy_is_known_to_be_stale_as_soon_as_it_misses_a_write(new_node, rng, tmp_path):
    disk = FaultyDisk(tmp_path)
    node = with_drives(new_node("--parity=1", env=ROOT_KEYS | disk.env), 2)
    start_filled(node, rng)
    (stale,) = holders(node)
    disk.fail("write", errno.ENOSPC, "/meta-copy/")
    put_objects(node.wire, rng, 1)
    node.kill()
    disk.heal()
    lose_data(node)
    assert stale in holders(node)
    assert "is stale" in refusal_of(node)


def test_an_old_copy_of_the_folder_is_refused(lone, rng, tmp_path):
    lone.stop()
    shutil.copytree(lone.folder, tmp_path / "old")
    lone.objects |= put_objects(lone.start().wire, rng, 1)
    lone.kill()
    lose_data(lone)
    (tmp_path / "old").rename(lone.folder)
    assert "the data folder is an old copy" in refusal_of(lone)

    # The witness of any drive shows it.
    away = holders(lone)
    for drive in away:
        unplug(drive)
    assert "the data folder is an old copy" in refusal_of(lone)
    for drive in away:
        plug(drive)
    lose_data(lone)
    assert_has(lone.start(), lone.objects)


def test_a_last_frame_that_only_the_drives_have_is_taken_from_them(lone):
    lone.kill()
    segment = max(lone.folder.glob("raft/*.segment"))
    flip(segment, segment.read_bytes().rindex(b"TRL\x01"))
    assert_has(lone.start(), lone.objects)
    assert "the log gets its last frame" in lone.log


def test_a_data_disk_is_rebuilt_when_replaced_but_not_when_unmounted(new_node, mounts, rng):
    node = with_drives(new_node(), 2)
    mounts.tmpfs(node.folder)
    objects = start_filled(node, rng)
    node.stop()
    mounts.unmount(node.folder)
    assert "its disk is not mounted" in refusal_of(node)
    mounts.tmpfs(node.folder)
    assert_has(node.start(), objects)
    node.stop()


@pytest.mark.parametrize("damaged", ["meta/CURRENT", "meta/MANIFEST-*", "raft/*1.segment"])
def test_a_damaged_store_heals_from_the_drives(lone, damaged):
    old_id = node_id(lone)
    lone.stop()
    flip(next(lone.folder.glob(damaged)), 14)
    lone.launch().await_log("is whole again")
    assert_has(lone.await_ready(), lone.objects)
    assert node_id(lone) == old_id
    assert not list(lone.folder.glob("*/damaged-*"))


def test_a_damaged_log_is_not_replaced_by_a_stale_copy(lone, rng):
    lone.stop()
    away = holders(lone)
    for drive in away:
        unplug(drive)
    put_objects(lone.start().wire, rng, 1)
    lone.stop()
    for drive in holders(lone):
        shutil.rmtree(drive / "meta-copy")
    for drive in away:
        plug(drive)
    flip(min(lone.folder.glob("raft/*.segment")), 14)
    before = fingerprint(lone.folder / "raft")
    assert "No other node has a copy" in refusal_of(lone)
    assert fingerprint(lone.folder / "raft") == before
