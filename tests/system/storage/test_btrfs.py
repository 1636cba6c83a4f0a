"""On btrfs a hole may free nothing, so only a pack without holes shows its true size."""

import os
import shutil
import subprocess

import pytest
from faulty import FaultyDisk
from mounts import make_image
from node import KIB, MIB, ROOT_KEYS, wait_until

SIZE = 200 * KIB
COUNT = 40


@pytest.fixture
def filled(new_node, tmp_path, rng):
    disk = FaultyDisk(tmp_path)
    node = new_node("--gc-grace", "0", env=ROOT_KEYS | disk.env).start()
    node.become_btrfs = lambda: disk.fail("btrfs", 0, ".pack")
    fill(node, rng)
    return node


def fill(node, rng):
    node.objects = {f"/data/{number}": rng.randbytes(SIZE) for number in range(COUNT)}
    node.wire.ok("PUT", "/data")
    for path, data in node.objects.items():
        node.wire.ok("PUT", path, data)


def delete_and_collect(node, numbers):
    for number in numbers:
        node.wire.ok("DELETE", f"/data/{number}")
        del node.objects[f"/data/{number}"]

    def is_collected():
        assert node.admin("gc", "run").returncode == 0
        return node.status()["stored_bytes"] < (len(node.objects) + 0.5) * SIZE

    wait_until(is_collected, "their chunks are unlinked")
    assert node.admin("gc", "run").returncode == 0


def has_holes(node):
    def has_hole(pack):
        with open(pack, "rb") as file:
            return os.lseek(file.fileno(), 0, os.SEEK_HOLE) < pack.stat().st_size

    return any(map(has_hole, node.packs()))


def assert_is_tight(node):
    assert not has_holes(node)
    assert sum(pack.stat().st_size for pack in node.packs()) < len(node.objects) * SIZE + MIB / 8
    for path, data in node.objects.items():
        assert node.wire.read(path) == data


def test_dead_space_comes_back_by_a_rewrite(filled):
    filled.become_btrfs()
    delete_and_collect(filled, range(0, COUNT, 8))
    assert_is_tight(filled)


def test_too_little_for_a_rewrite_shows_as_dead(filled):
    filled.become_btrfs()
    delete_and_collect(filled, [7])
    assert not has_holes(filled)
    assert filled.status()["disk"]["parts"]["dead_in_packs_bytes"] >= SIZE
    assert filled.metrics()["talus_gc_returned_bytes_total"] == 0


def test_a_pack_that_has_holes_already_is_rewritten(filled):
    delete_and_collect(filled, [7])
    assert has_holes(filled)
    filled.become_btrfs()
    filled.restart()
    assert filled.admin("gc", "run").returncode == 0
    assert_is_tight(filled)


def test_a_real_btrfs_gets_the_space_back(new_node, mounts, tmp_path, rng):
    node = new_node("--gc-grace", "0")
    mounts.mount(node.folder, "-o", "loop", make_image(tmp_path / "disk.img", "btrfs"))
    fill(node.start(), rng)

    def used_bytes():
        subprocess.run(["btrfs", "filesystem", "sync", node.folder], check=True)
        return shutil.disk_usage(node.folder).used

    before = used_bytes()
    delete_and_collect(node, range(0, COUNT, 2))
    assert_is_tight(node)
    wait_until(lambda: before - used_bytes() > 0.9 * SIZE * COUNT / 2, "the space is back")
