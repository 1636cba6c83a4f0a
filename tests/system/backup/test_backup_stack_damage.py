"""Damage to the extents in a folder of backups, and backups that end while they change those."""

import errno
import random
import shutil
import signal
import subprocess
import time

import pytest
from backups import back_up, contents, disk_bytes, extents_in, listing, report_of, restore
from faulty import FaultyDisk
from node import BUILD, KIB, MIB, ROOT_KEYS, clean_environment, talus
from stacking import NO_GRACE, dumps, numbered, repack, stack_spans, upload
from tamper import flip
from torture.nodes.control import create_control
from torture.nodes.power import HEADER, SYNC, Disk

PLACES = ["label", "header", "top", "bottom", "tail", "last stacks", "file"]
CUTS = 8


@pytest.fixture
def backups(tmp_path):
    return tmp_path / "backups"


@pytest.fixture
def source(new_node, backups, rng):
    """It runs, and its one backup has three versions in one extent."""
    node = new_node(*NO_GRACE).start()
    node.wire.ok("PUT", "/data")
    node.objects = numbered(dumps(rng, 3, size=MIB))
    upload(node.wire, node.objects)
    back_up(node, backups)
    return node


def rot(backups, where):
    """In the second stack. Returns the file."""
    (path,) = extents_in(backups)
    start, header_end, end = stack_spans(path)[1]
    offsets = {"label": 10, "header": start + 20, "top": header_end + 100, "bottom": end - 1}
    if where in offsets:
        flip(path, offsets[where])
    elif where == "file":
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[: header_end + 100 if where == "tail" else start])
    return path


def forget(node, *paths):
    for path in paths:
        node.wire.ok("DELETE", path)
    repack(node)


def assert_restores(backups, node, objects, *flags):
    restore(backups, node, *flags)
    assert contents(node.start()) == objects


def run_backup(node, backups, env, *flags):
    env = ROOT_KEYS | env | {"TALUS_ADMIN_URL": f"http://{node.admin_address}"}
    return talus("admin", "backup", "--to", backups, "--json", *flags, env=env)


@pytest.mark.parametrize("where", PLACES)
def test_a_restore_loses_only_what_is_damaged_and_the_next_backup_fetches_that(
    source, new_node, backups, where
):
    size = disk_bytes(backups)
    damaged_file = rot(backups, where)
    target = new_node()
    status = 0 if where == "label" else 3
    missing = restore(backups, target, status=status)["missing_bytes"]
    total = sum(map(len, source.objects.values()))
    most = {"label": 0, "bottom": total / 6, "header": total / 2, "top": total / 2}
    assert missing <= most.get(where, total) and (missing == total) == (where == "file")
    damage = report_of(target.start().admin("damage", "--json"), status)
    named = {f"/data/{row['key']}" for row in damage["damaged"]}
    lost = {"label": set(), "bottom": {"/data/00"}}.get(where, set(source.objects))
    assert named == lost
    for path in source.objects.keys() - named:
        assert target.wire.read(path) == source.objects[path]

    report = back_up(source, backups)
    assert report["damaged_chunks_in_folder"] > 0 and report["damaged_backups"] == []
    assert report["fetched_bytes"] <= missing
    assert where == "last stacks" or not damaged_file.exists(), "that one is whole, only shorter"
    assert disk_bytes(backups) < 1.4 * size
    assert_restores(backups, new_node(), source.objects, "--backup", "1")
    result = source.admin("backup", "--to", backups, "--verify")
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("where", ["file", "last stacks", "header"])
def test_any_backup_fetches_what_only_an_older_one_has_lost(source, new_node, backups, where):
    """The store still has the chunks of what is deleted, for the grace."""
    size = disk_bytes(backups)
    source.flags = []
    source.restart()
    for path in source.objects:
        source.wire.ok("DELETE", path)
    source.admin("gc", "run").check_returncode()
    rot(backups, where)
    report = back_up(source, backups)
    assert (report["referenced_bytes"], report["damaged_backups"]) == (0, [])
    assert disk_bytes(backups) < 1.2 * size
    assert_restores(backups, new_node(), source.objects, "--backup", "1")


def test_the_newest_version_brings_back_those_that_the_store_no_longer_has(
    source, new_node, backups
):
    size = disk_bytes(backups)
    forget(source, "/data/00", "/data/01")
    damaged_file = rot(backups, "top")
    report = back_up(source, backups, "--keep", "2")
    assert report["damaged_backups"] == [] and 0 < report["fetched_bytes"] < MIB / 2
    assert not damaged_file.exists() and disk_bytes(backups) < size + 32 * KIB
    assert_restores(backups, new_node(), source.objects, "--backup", "1")


@pytest.mark.parametrize("where", ["header", "top", "bottom"])
def test_a_damaged_extent_stays_as_it_is_while_a_backup_lacks_chunks(
    source, new_node, backups, where
):
    forget(source, *source.objects)
    damaged_file = rot(backups, where)
    content = damaged_file.read_bytes()
    for flags, status in [([], 0), (["--keep", "3"], 3), ([], 0)]:
        report = back_up(source, backups, *flags, status=status)
        assert report["damaged_backups"] == [{"backup": "00000001"}]
        assert damaged_file.read_bytes() == content
    others = [path for path in extents_in(backups) if path != damaged_file]
    assert len(others) == 1, "what is intact is saved once"
    assert back_up(source, backups, "--keep", "1")["deleted_backups"] == 4
    assert extents_in(backups) == []


def test_an_extent_that_cannot_be_read_for_a_night_is_kept(source, new_node, backups, tmp_path):
    forget(source, *source.objects)
    disk = FaultyDisk(tmp_path)
    disk.fail("read", errno.EIO, ".extent")
    report = report_of(run_backup(source, backups, disk.env, "--keep", "2"), 3)
    assert report["damaged_backups"] == [{"backup": "00000001"}]
    assert back_up(source, backups, "--keep", "3")["damaged_backups"] == []
    assert_restores(backups, new_node(), source.objects, "--backup", "1")


def test_a_backup_without_room_for_extents_is_whole_and_the_next_stacks_it(
    source, new_node, backups, tmp_path
):
    shutil.rmtree(backups)
    disk = FaultyDisk(tmp_path)
    disk.fail("write", errno.ENOSPC, ".draft")
    result = run_backup(source, backups, disk.env)
    assert result.returncode == 0 and "stay in packs" in result.stderr
    size = disk_bytes(backups)
    assert_restores(backups, new_node(), source.objects)
    assert back_up(source, backups)["fetched_bytes"] == 0
    assert disk_bytes(backups) < size / 2


class Night:
    """A pruning backup, onto a disk that can lose power."""

    def __init__(self, node, disk):
        env = clean_environment() | ROOT_KEYS | {"TALUS_ADMIN_URL": f"http://{node.admin_address}"}
        env |= {"LD_PRELOAD": str(BUILD / "chaos.so"), "CHAOS_FOLDER": str(disk.data.parent)}
        env |= {"ASAN_OPTIONS": "verify_asan_link_order=0"}
        command = [BUILD / "talus", "admin", "backup", "--to", disk.data / "b", "--keep", "2"]
        self.log = disk.log
        self.process = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL)

    def count_syncs(self):
        log = self.log.read_bytes() if self.log.exists() else b""
        syncs = at = 0
        while at + HEADER.size <= len(log):
            kind, *_, payload_size = HEADER.unpack_from(log, at)
            syncs += kind == SYNC
            at += HEADER.size + payload_size
        return syncs

    def kill_after(self, syncs):
        while self.process.poll() is None and self.count_syncs() < syncs:
            time.sleep(0.001)
        self.process.kill()
        assert self.process.wait() in (0, -signal.SIGKILL)


@pytest.mark.long
def test_a_kill_or_a_power_cut_at_any_point_harms_no_backup(new_node, tmp_path, rng):
    """Each night stacks, rewrites and prunes, and so moves chunks that only older backups have."""
    home = tmp_path.resolve() / "disk"
    home.mkdir()
    create_control(home)
    disk = Disk(home)
    backups = disk.data / "b"
    source = new_node(*NO_GRACE).start()
    source.wire.ok("PUT", "/data")
    versions = {}
    for number, data in enumerate(dumps(rng, 3 + CUTS, size=MIB // 2)):
        source.wire.ok("PUT", "/data/dump", data)
        source.admin("gc", "run").check_returncode()
        night = Night(source, disk)
        if number < 3:
            assert night.process.wait() == 0
            syncs = night.count_syncs()
        else:
            night.kill_after(syncs * (number - 3 + rng.random()) / CUTS)
        if number % 3 == 1:
            disk.absorb_log()
        else:
            disk.lose_power(random.Random(rng.random()))
        kept = [row["backup"] for row in listing(backups)]
        assert len(kept) >= min(number + 1, 2)
        for name in kept:
            versions.setdefault(name, data)
            assert restore(backups, new_node(), "--backup", name)["missing_bytes"] == 0
    assert_restores(backups, new_node(), {"/data/dump": versions[kept[0]]}, "--backup", kept[0])
    report = back_up(source, backups, "--keep", "1")
    assert report["damaged_backups"] == [] and not (backups / "scratch").exists()
    assert disk_bytes(backups) < len(data) / 2 + 32 * KIB
