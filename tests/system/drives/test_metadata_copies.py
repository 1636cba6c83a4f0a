"""A running node keeps current copies of its metadata on its drives, and keeps them small."""

import errno
import re

import pytest
from cluster import in_parallel
from drives import disk_bytes, plug, unplug, with_drives
from faulty import FaultyDisk
from meta_copies import (
    assert_has,
    await_holders,
    await_replacement,
    holders,
    lose_data,
    put_objects,
    start_filled,
)
from node import KIB, ROOT_KEYS, wait_until
from stacking import NO_GRACE, files_with, repack
from tamper import flip


@pytest.mark.parametrize(
    "drives, flags, copies",
    [(1, [], 1), (4, [], 2), (4, ["--parity=1"], 1), (4, ["--parity=3"], 3)],
)
def test_a_ready_node_has_as_many_copies_as_its_parity(new_node, drives, flags, copies):
    assert len(holders(with_drives(new_node(*flags), drives).start())) == copies


def test_a_store_that_gains_drives_gets_copies(new_node, rng):
    node = new_node()
    objects = start_filled(node, rng)
    node.stop()
    with_drives(node, 2).start()
    wait_until(lambda: not node.packs(), "the packs have moved to the drives")
    node.kill()
    lose_data(node)
    assert_has(node.start(), objects)


def test_a_restart_keeps_the_copies_states(new_node, rng):
    node = with_drives(new_node(), 4)
    objects = start_filled(node, rng)

    def states():
        return {drive: (drive / "meta-copy" / "state").read_bytes() for drive in holders(node)}

    before = states()
    node.kill()
    objects |= put_objects(node.start().wire, rng, 1)
    assert states() == before
    node.kill()
    lose_data(node)
    assert_has(node.start(), objects)


@pytest.mark.parametrize(
    "kind, number",
    [("write", errno.ENOSPC), ("write", errno.EROFS), ("sync", errno.EIO), ("hang", 0)],
)
def test_a_copy_that_fails_is_replaced_while_writes_go_on(new_node, rng, tmp_path, kind, number):
    disk = FaultyDisk(tmp_path)
    node = with_drives(new_node("--parity=1", env=ROOT_KEYS | disk.env), 3)
    objects = start_filled(node, rng)
    old = holders(node)
    disk.fail(kind, number, f"{old[0]}/")
    objects |= put_objects(node.wire, rng, 3)
    await_replacement(node, old)
    objects |= put_objects(node.wire, rng, 1)
    node.kill()
    disk.heal()
    lose_data(node)
    assert_has(node.start(), objects)


def test_the_copy_of_a_drive_that_returns_is_deleted(new_node, rng):
    node = with_drives(new_node(), 3)
    start_filled(node, rng)
    away = holders(node)[0]
    unplug(away)
    await_holders(node, 2, without=[away])
    plug(away)
    wait_until(lambda: not (away / "meta-copy").exists(), "the stale copy is gone")


def test_a_copy_leaves_a_draining_drive(new_node, rng):
    node = with_drives(new_node(), 3)
    start_filled(node, rng)
    node.stop()
    draining = holders(node)[0]
    listing = node.folder / "drives"
    entry = rf"(path={re.escape(str(draining))}\nslot=\d+\nstate=)active"
    listing.write_text(re.sub(entry, r"\1draining", listing.read_text()))
    assert len(holders(node.start())) == 2
    assert not (draining / "meta-copy").exists()


def test_states_are_renewed_and_old_segments_go_under_load(new_node, rng):
    node = with_drives(new_node("--log-retention=0"), 3)
    objects = start_filled(node, rng)
    first = min(holders(node)[0].glob("meta-copy/*.segment"))
    large = {f"/data/{number}": rng.randbytes(KIB) for number in range(1500)}
    headers = {"x-amz-meta-note": "n" * KIB}
    in_parallel(lambda item: node.wire.ok("PUT", *item, headers=headers), large.items())
    wait_until(lambda: not first.exists(), "the first segment is gone")
    objects |= large | put_objects(node.wire, rng, 1)
    node.kill()
    lose_data(node)
    assert_has(node.start(), objects)


def test_a_repack_run_leaves_small_copies_with_nothing_deleted(new_node, rng):
    node = with_drives(new_node(*NO_GRACE), 3)
    objects = start_filled(node, rng)
    secret = rng.randbytes(500)
    node.wire.ok("PUT", "/data/secret", secret)
    repack(node)
    for _ in range(300):
        node.wire.ok("PUT", "/data/churn", rng.randbytes(KIB))

    def copies_with_secret():
        return [files_with(drive / "meta-copy", secret[100:132]) for drive in holders(node)]

    assert all(copies_with_secret())
    node.wire.ok("DELETE", "/data/secret")
    repack(node)
    assert copies_with_secret() == [[], []]
    assert all(disk_bytes(drive / "meta-copy") < 300 * KIB for drive in holders(node))
    node.kill()
    lose_data(node)
    assert_has(node.start(), objects)


@pytest.mark.parametrize("name", ["state", "identity", "*1.segment"])
def test_the_scrub_has_a_damaged_copy_made_anew(new_node, rng, name):
    node = with_drives(new_node(), 1)
    objects = start_filled(node, rng)
    flip(next(node.drives[0].glob(f"meta-copy/{name}")), 20)
    assert node.admin("scrub", "run").returncode == 0
    node.await_log("is damaged, and is made anew(.|\n)*has a copy of the metadata")
    node.kill()
    lose_data(node)
    assert_has(node.start(), objects)


def test_copies_prefer_file_systems_of_their_own(new_node, mounts):
    node = with_drives(new_node(), 4)
    for drive in node.drives[2:]:
        mounts.tmpfs(drive)
    assert holders(node.start()) == node.drives[2:]
    node.stop()
