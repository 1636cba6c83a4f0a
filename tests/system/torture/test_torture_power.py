"""The torture test's power cut must take what was not synced, and nothing else."""

import random
import subprocess
import sys

import pytest
from node import BUILD
from torture.nodes import control
from torture.nodes.control import create_control
from torture.nodes.mounts import Mounts
from torture.nodes.power import Disk
from torture.violation import Violation

# Python's own file calls have other names than those that Talus and LevelDB use.
PRELUDE = """
import ctypes, os, sys
from ctypes import c_long as long

libc = ctypes.CDLL(None)
def path(name): return f"{sys.argv[1]}/{name}".rstrip("/").encode()
def create(name, flags=0): return libc.open(path(name), os.O_WRONLY | os.O_CREAT | flags, 0o600)
def write(name, data, at=0): libc.pwrite(create(name), data, long(len(data)), long(at))
def punch(name, at, length): libc.fallocate(create(name), 3, long(at), long(length))
def cut(name, length): libc.ftruncate(create(name), long(length))
def sync(name=""): libc.fdatasync(libc.open(path(name), os.O_RDONLY))
def rename(old, new): libc.rename(path(old), path(new))
def remove(name): libc.remove(path(name))
def mkdir(name): libc.mkdir(path(name), 0o700)
"""
OLD = b"o" * 8192


@pytest.fixture
def disk(tmp_path):
    """It holds the durable file "old"."""
    create_control(tmp_path)
    made = Disk(tmp_path.resolve())
    (made.data / "old").write_bytes(OLD)
    made.sync_everything()
    return made


def run(disk, script):
    env = {"LD_PRELOAD": str(BUILD / "chaos.so"), "CHAOS_FOLDER": str(disk.data.parent)}
    command = [sys.executable, "-IS", "-c", PRELUDE + script, disk.data]
    subprocess.run(command, env=env, check=True)
    disk.absorb_log()


def files(disk):
    paths = filter(lambda path: path.is_file(), disk.data.rglob("*"))
    return {str(path.relative_to(disk.data)): path.read_bytes() for path in paths}


@pytest.mark.parametrize(
    "script, survivors",
    [
        ("write('old', b'new', 8192)", {"old": OLD}),
        ("write('old', b'new', 10); write('old', b'newer', 8)", {"old": OLD}),
        ("write('old', b'a'); sync('old'); write('old', b'bb')", {"old": b"a" + OLD[1:]}),
        ("write('old', b'new'); sync()", {"old": OLD}),
        ("punch('old', 100, 8000)", {"old": OLD}),
        ("punch('old', 0, 4096); sync('old')", {"old": bytes(4096) + OLD[4096:]}),
        ("cut('old', 5)", {"old": OLD}),
        ("create('old', os.O_TRUNC)", {"old": OLD}),
        ("write('new', b'n'); sync('new')", {"old": OLD}),
        ("write('new', b'n'); sync()", {"old": OLD, "new": b""}),
        ("write('new', b'n'); sync('new'); sync()", {"old": OLD, "new": b"n"}),
        ("write('new', b'n'); sync('new'); rename('new', 'old')", {"old": OLD}),
        ("write('new', b'n'); sync('new'); rename('new', 'old'); sync()", {"old": b"n"}),
        ("remove('old')", {"old": OLD}),
        ("remove('old'); sync()", {}),
        ("mkdir('d'); create('d/f'); sync('d')", {"old": OLD}),
        (
            "mkdir('d'); create('d/f'); sync('d'); sync(); remove('d/f'); remove('d')",
            {"old": OLD, "d/f": b""},
        ),
    ],
)
def test_only_what_was_synced_survives(disk, script, survivors):
    run(disk, script)
    disk.lose_power(None)
    assert files(disk) == survivors


def test_what_a_kill_leaves_unsynced_stays_at_risk(disk):
    run(disk, "write('old', b'a'); write('new', b'n'); sync()")
    assert files(disk) == {"old": b"a" + OLD[1:], "new": b"n"}
    run(disk, "sync('new')")
    disk.lose_power(None)
    assert files(disk) == {"old": OLD, "new": b"n"}


def test_a_write_is_torn_by_sectors(disk):
    outcomes = set()
    for seed in range(40):
        run(disk, "write('old', b'o' * 8192); sync('old'); write('old', b'n' * 8192)")
        disk.lose_power(random.Random(seed))
        content = files(disk)["old"]
        sectors = [content[start : start + 512] for start in range(0, 8192, 512)]
        assert set(sectors) <= {b"o" * 512, b"n" * 512}
        outcomes.add(content[:1] + content[-1:])
    assert outcomes == {b"oo", b"on", b"no", b"nn"}


@pytest.fixture
def mounts(disk):
    return Mounts(disk.data.parent, create_control(disk.data.parent), 2)


def on_drive(mounts, number, script):
    return f"sys.argv[1] = '{mounts.paths[number]}'; {script}\n"


def files_on(drive):
    return {path.name: path.read_bytes() for path in drive.iterdir()}


def test_a_power_cut_covers_the_drives_even_when_unplugged(disk, mounts):
    script = "write('f', b'a'); sync('f'); sync(); write('f', b'bb'); write('g', b'g')"
    run(disk, on_drive(mounts, 0, script) + on_drive(mounts, 1, script))
    unplugged = mounts.unplug(mounts.paths[1])
    disk.lose_power(None)
    assert files_on(mounts.paths[0]) == files_on(unplugged) == {"f": b"a"}


@pytest.mark.parametrize(
    "fault, survivors",
    [
        (control.DISK_FAILS_WRITES, {}),
        (control.DISK_FAILS_SYNCS, {}),
        (control.DISK_DEAD, {}),
        (control.DISK_FILLS, {"f": b""}),
    ],
)
def test_a_fault_strikes_only_its_disk(disk, mounts, fault, survivors):
    mounts.set_fault(mounts.paths[0].readlink(), fault)
    script = "write('f', b'a'); sync('f'); sync()"
    run(disk, on_drive(mounts, 0, script) + on_drive(mounts, 1, script))
    disk.lose_power(None)
    assert [files_on(drive) for drive in mounts.paths] == [survivors, {"f": b"a"}]


def test_a_write_to_a_bare_mount_point_is_noticed(disk, mounts):
    mounts.unplug(mounts.paths[0])
    mounts.require_bare()
    run(disk, on_drive(mounts, 0, "write('f', b'a')"))
    with pytest.raises(Violation, match="^left over:"):
        mounts.require_bare()
