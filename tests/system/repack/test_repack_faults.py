"""Repack on one node that is killed, loses power, or has a full or failing disk."""

import errno
import os
import re
import shutil
import time

import pytest
from faulty import FaultyDisk
from node import FAST_GC, KIB, MIB, ROOT_KEYS, wait_until
from repacking import (
    BUSY_REPACK,
    Power,
    assert_is_consistent,
    await_stacked,
    extent_bytes,
    extents,
    nights,
    run_repack,
)
from torture.nodes.control import DISK_FULL, DISK_FULL_UNANNOUNCED, DISK_HAS_ROOM

# Only a run does anything, so it makes the same syncs every time.
IDLE_GC = ["--gc-grace", "1s", "--gc-interval", "1h", "--orphan-interval", "1h"]
SYNCS_MAX = 200


def put_all(node, objects):
    for path, data in objects.items():
        node.wire.ok("PUT", path, data)


def assert_serves(node, objects):
    for path, data in objects.items():
        is_whole = node.wire.read(path) == data
        assert is_whole, path


@pytest.fixture
def due(new_node, rng):
    """A stopped node on which a run has every kind of work: chunks to sweep, a new stack, a new
    layer, an extent to rewrite, and copies in packs and old extents to drop."""
    node = new_node(*IDLE_GC).start()
    first, second, third = nights(rng, 3, 100 * KIB)
    other, doomed, new = (nights(rng, 1, 60 * KIB)[0] for _ in range(3))
    for bucket in ["/data", "/more"]:
        node.wire.ok("PUT", bucket)
    put_all(node, {"/data/1": first, "/data/2": second, "/more/1": other, "/more/2": doomed})
    run_repack(node)
    node.wire.ok("DELETE", "/more/2")
    later = {"/data/3": third, "/data/again": first, "/data/new": new}
    put_all(node, later)
    wait_until(lambda: not node.status()["gc"]["pending_releases"], "the delete is released")
    node.stop()
    node.objects = {"/data/1": first, "/data/2": second, "/more/1": other} | later
    time.sleep(1.1)  # The grace.
    return node


def assert_recovers(node, due):
    assert_serves(node.start(), due.objects)
    run_repack(node)
    assert_serves(node, due.objects)
    assert node.pack_bytes() == 0
    assert not extents(node) & extents(due)
    assert node.status()["repack"]["dead_bytes"] == 0
    node.stop()
    assert_is_consistent(node)
    assert not list(node.folder.glob("packs/*.draft"))


@pytest.mark.long
@pytest.mark.plain
@pytest.mark.timeout(900)
@pytest.mark.parametrize(
    "thread, synced",
    [
        ("repack", [r"/packs/\w+\.draft", "/packs", r"/meta/\d+\.log", r"/index/\d+\.log"]),
        ("log", [r"/raft/\w+\.segment"]),
    ],
    ids=["files", "commits"],
)
def test_a_run_outlives_a_kill_and_a_power_cut_at_each_sync(due, new_node, rng, thread, synced):
    node, killed = new_node(*IDLE_GC), new_node(*IDLE_GC)
    power = Power(node)
    for number in range(1, SYNCS_MAX):
        shutil.rmtree(node.folder)
        shutil.copytree(due.folder, node.folder)
        power.disk.sync_everything()
        node.start()
        power.die_at_sync(number, thread)
        if node.admin("repack", "run").returncode == 0:
            break
        power.await_death()
        path = re.findall("killed as .* syncs (.*)", node.log)[-1]
        print(number, path)
        shutil.copytree(node.folder, killed.folder)
        assert_recovers(killed, due)
        shutil.rmtree(killed.folder)
        if os.path.isdir(path):
            power.disk.lose_names()
        else:
            power.disk.lose_power(rng.choice([rng, None]))
        assert_recovers(node, due)
    else:
        pytest.fail("the run never ends")
    for pattern in synced:
        assert re.search(f"killed as {thread} syncs .*{pattern}\n", node.log), pattern
    # What a finished run has done must outlive a power cut too.
    power.cut()
    assert_recovers(node, due)


@pytest.fixture
def disk(tmp_path):
    return FaultyDisk(tmp_path)


@pytest.fixture
def busy(new_node, disk):
    node = new_node(*FAST_GC, *BUSY_REPACK, env=ROOT_KEYS | disk.env).start()
    node.wire.ok("PUT", "/data")
    return node


def await_failure(node):
    before = node.metrics()["talus_repack_failures_total"]
    wait_until(lambda: node.metrics()["talus_repack_failures_total"] > before, "repack fails")


@pytest.mark.parametrize("is_announced", [True, False], ids=["no room", "writes fail"])
def test_on_a_full_disk_deletes_return_space_and_repack_resumes(busy, disk, rng, is_announced):
    node = busy
    node.restart("--repack-after", "1h")
    kept, newer = nights(rng, 2)
    put_all(node, {"/data/kept": kept, "/data/beside it": nights(rng, 1)[0]})
    run_repack(node)
    (shared,) = extents(node)
    put_all(node, {"/data/alone": nights(rng, 1)[0]})
    run_repack(node)
    objects = {"/data/kept": kept, "/data/newer": newer}
    put_all(node, {"/data/newer": newer, "/data/waiting": nights(rng, 1, 2 * MIB)[0]})

    if not is_announced:
        disk.fail("write", errno.ENOSPC, ".draft")
    node.restart(*BUSY_REPACK, *["--disk-reserve", "900TB"] * is_announced)
    await_failure(node)
    assert node.admin("repack", "run").returncode == 1
    assert len(extents(node)) == 2
    for key in ["beside it", "alone", "waiting"]:
        node.wire.ok("DELETE", f"/data/{key}")
    wait_until(lambda: extents(node) == {shared}, "the extent in which nothing lives is gone")
    wait_until(lambda: node.pack_bytes() < MIB, "the packs have shrunk")
    assert_serves(node, objects)

    if is_announced:
        node.restart("--disk-reserve", "16MiB")
    else:
        disk.heal()
    wait_until(lambda: shared not in extents(node), "the extent with dead bytes is replaced")
    await_stacked([node])
    assert extent_bytes(node) < len(kept)
    assert_serves(node, objects)
    node.stop()
    assert_is_consistent(node)


@pytest.mark.parametrize("state", [DISK_FULL, DISK_FULL_UNANNOUNCED])
def test_a_run_on_a_disk_where_no_file_can_grow_loses_nothing(due, new_node, state):
    """The node may exit, since its log and its metadata have no room either."""
    node = new_node(*IDLE_GC)
    power = Power(node)
    shutil.copytree(due.folder, node.folder, dirs_exist_ok=True)
    power.disk.sync_everything()
    node.start()
    power.control.disk_state = state
    assert node.admin("repack", "run").returncode == 1
    power.cut()
    power.control.disk_state = DISK_HAS_ROOM
    assert_recovers(node, due)


def test_an_extent_whose_sync_failed_is_never_used(busy, disk, rng):
    (data,) = nights(rng, 1)
    busy.restart("--repack-after", "1h")
    busy.wire.ok("PUT", "/data/key", data)
    disk.fail("sync", errno.EIO, ".draft")
    assert busy.admin("repack", "run").returncode == 1
    assert busy.wait() == 1
    assert os.strerror(errno.EIO) in busy.log
    assert disk.unwritten()
    disk.heal()
    run_repack(busy.start())
    assert busy.pack_bytes() == 0
    busy.kill()
    disk.remount()
    assert_serves(busy.start(), {"/data/key": data})
    assert not list(busy.folder.glob("packs/*.draft"))


def test_a_run_fails_for_as_long_as_a_dead_extent_stays(busy, disk, rng):
    busy.stop()
    busy.flags = IDLE_GC
    busy.start().wire.ok("PUT", "/data/key", nights(rng, 1)[0])
    run_repack(busy)
    busy.wire.ok("DELETE", "/data/key")
    disk.fail("read", errno.EIO, ".extent")
    # The first runs may come within the grace.
    wait_until(lambda: busy.admin("repack", "run").returncode == 1, "a run fails")
    assert busy.admin("repack", "run").returncode == 1
    assert extents(busy)
    disk.heal()
    run_repack(busy)
    assert not extents(busy)
