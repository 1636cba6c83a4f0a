"""Disks that are not mounted, and parts of a data folder on disks of their own."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from mounts import Mounts, make_image
from node import KIB, MIB, ROOT_KEYS, refusal, talus


def fill(node):
    node.start().wire.ok("PUT", "/data")
    node.wire.ok("PUT", "/data/key", b"kept")
    node.stop()


def note_in(message):
    return Path(re.search(r"on purpose, remove (\S+)", message)[1])


def swap_link(link, target):
    """To a node this is as a mount that has come or gone, and it needs no privilege."""
    target.mkdir(exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(target)


@pytest.mark.parametrize("below", ["", "talus/data"])
def test_a_lone_node_refuses_a_bare_mount_point_and_says_how_to_start_afresh(
    new_node, mounts, tmp_path, below
):
    point = tmp_path / "a disk"
    mounts.tmpfs(point)
    node = new_node()
    node.folder = point / below
    fill(node)
    mounts.unmount(point)
    for spelling in [node.folder, f"{node.folder}/"]:
        message = refusal(spelling, env={})
        assert "is empty, and its disk is not mounted" in message and str(point) in message
    assert list(point.iterdir()) == []
    note_in(message).unlink()
    assert node.start().wire.call("HEAD", "/data").status == 404


@pytest.mark.parametrize("kind", ["ext4", "xfs", "btrfs"])
def test_a_disk_is_known_under_another_device_number(new_node, mounts, tmp_path, kind):
    own = make_image(tmp_path / "own.img", kind)
    other = make_image(tmp_path / "other.img", kind)
    node = new_node()
    point = node.folder
    mounts.mount(point, "-o", "loop", own)
    fill(node)
    mounts.unmount(point)

    mounts.mount(point, "-o", "loop", other)
    assert "its disk is not mounted" in refusal(point)
    # The other disk keeps the first one's device.
    mounts.mount(point, "-o", "loop", own)
    assert node.start().wire.read("/data/key") == b"kept"
    node.stop()
    for path in point.iterdir():
        remove = shutil.rmtree if path.is_dir() else os.unlink
        remove(path)
    node.start().stop()


def test_a_trial_folder_that_is_deleted_starts_again(new_node):
    node = new_node()
    for _ in range(2):
        assert node.start().wire.call("HEAD", "/data").status == 404
        node.wire.ok("PUT", "/data")
        node.stop()
        shutil.rmtree(node.folder)


def test_a_sandbox_that_binds_the_folder_onto_itself_changes_nothing(new_node, mounts):
    node = new_node()
    fill(node)
    shutil.rmtree(node.folder)
    mounts.mount(node.folder, "--bind", node.folder)
    node.start().stop()


def test_a_moved_store_starts_and_the_copy_that_it_left_behind_is_refused(new_node, tmp_path):
    node = new_node()
    swap_link(node.folder, tmp_path / "old")
    fill(node)
    shutil.copytree(tmp_path / "old", tmp_path / "new")
    swap_link(node.folder, tmp_path / "new")
    node.start().wire.ok("PUT", "/data/newer", b"newer")
    node.stop()
    swap_link(node.folder, tmp_path / "old")
    assert "holds an older copy of the store" in refusal(node.folder)
    swap_link(node.folder, tmp_path / "new")
    assert node.start().wire.read("/data/newer") == b"newer"


def test_another_store_below_the_mount_point_is_refused(used, new_node, tmp_path):
    node = new_node()
    swap_link(node.folder, tmp_path / "disk")
    fill(node)
    swap_link(node.folder, used.folder)
    message = refusal(node.folder)
    assert "holds another store" in message
    note_in(message).unlink()
    assert node.start().wire.read("/data/key") == used.data


def test_a_backup_that_is_restored_onto_a_new_disk_starts(new_node, tmp_path):
    node = new_node()
    swap_link(node.folder, tmp_path / "lost")
    fill(node)
    assert node.start().admin("backup", "--to", tmp_path / "backups").returncode == 0
    node.stop()
    swap_link(node.folder, tmp_path / "new")
    assert talus("restore", "--from", tmp_path / "backups", "--data", node.folder).returncode == 0
    assert node.start().wire.read("/data/key") == b"kept"


def test_a_member_takes_a_new_disk_but_no_bare_mount_point(cluster, rng):
    cluster.grow(2)
    member = cluster.new_node()
    mounts = Mounts()
    try:
        mounts.tmpfs(member.folder)
        objects = member.start().fill(rng, 2, 20 * KIB)
        member.stop()
        mounts.unmount(member.folder)
        assert member.launch().wait() == 1
        assert "its disk is not mounted" in member.log
        mounts.tmpfs(member.folder)
        member.start().assert_serves(objects)
        member.stop()
    finally:
        mounts.close()


def in_namespace(node, *binds):
    """The node alone sees these files in the place of the machine's."""
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("no mount namespaces")
    script = "".join(f"mount --bind '{source}' {target} && " for source, target in binds)
    node.program = ["unshare", "--mount", "sh", "-c", script + 'exec "$@"', "sh", *node.program]


def test_a_disk_that_fstab_lists_is_waited_for_without_a_note(new_node, mounts, tmp_path):
    if not Path("/etc/fstab").exists():
        pytest.skip("no /etc/fstab")
    point = tmp_path / "disk"
    point.mkdir()
    (tmp_path / "fstab").write_text(f"LABEL=talus {point} ext4 nofail 0 2\n")
    node = new_node()
    node.folder = point / "talus"
    in_namespace(node, (tmp_path / "fstab", "/etc/fstab"))
    assert node.launch().wait() == 1
    assert f"its disk is not mounted: mount {point}" in node.log
    assert list(point.iterdir()) == []
    mounts.tmpfs(point)
    node.start().stop()


@pytest.mark.parametrize("home", ["home", "disk/home"])
def test_the_note_is_at_home_unless_that_is_on_the_same_disk(new_node, mounts, tmp_path, home):
    mounts.tmpfs(tmp_path / "disk")
    (tmp_path / "var-tmp").mkdir()
    node = new_node(env=ROOT_KEYS | {"XDG_STATE_HOME": "", "HOME": str(tmp_path / home)})
    node.folder = tmp_path / "disk" / "data"
    in_namespace(node, (tmp_path / "var-tmp", "/var/tmp"))
    fill(node)
    mounts.unmount(tmp_path / "disk")
    assert node.launch().wait() == 1
    expected = tmp_path / "home/.local/state/talus"
    if home != "home":
        expected = Path(f"/var/tmp/talus-{os.geteuid()}")
    assert note_in(node.log).parent == expected


def test_a_node_that_cannot_keep_the_note_serves_and_says_so(new_node):
    node = new_node(env=ROOT_KEYS | {"XDG_STATE_HOME": os.devnull})
    fill(node)
    assert node.log.count("an unmounted disk will not be noticed") == 1


@pytest.mark.parametrize("name", ["packs", "meta", "raft", "index"])
def test_the_reserve_is_kept_on_the_disk_of_each_part(new_node, mounts, rng, name):
    node = new_node()
    mounts.tmpfs(node.folder / name, "128m")
    data = rng.randbytes(100 * KIB)
    node.start().wire.ok("PUT", "/data")
    node.wire.ok("PUT", "/data/key", data)
    filler = node.folder / name / "filler"
    with filler.open("wb") as file:
        space = os.statvfs(filler)
        os.posix_fallocate(file.fileno(), 0, space.f_bavail * space.f_frsize - 8 * MIB)
    assert node.wire.call("PUT", "/data/more", rng.randbytes(100 * KIB)).status == 507
    status = node.status()
    assert status["disk_free_bytes"] < status["disk_reserve_bytes"]
    assert node.wire.read("/data/key") == data
    node.wire.ok("DELETE", "/data/key")
    filler.unlink()
    node.wire.ok("PUT", "/data/more", data)
    node.stop()


def test_a_large_reserve_for_the_packs_is_not_asked_of_a_small_disk_for_the_log(new_node, mounts):
    node = new_node("--disk-reserve", "512MiB")
    mounts.tmpfs(node.folder / "raft", "256m")
    fill(node)
    assert (node.folder / "raft" / "ballast").exists()


def test_text_lands_plain_until_it_would_crowd_the_disk(new_node, mounts, tmp_path):
    mounts.tmpfs(tmp_path / "disk")
    node = new_node()
    node.folder = tmp_path / "disk" / "data"
    node.start().wire.ok("PUT", "/data")

    def put_text(number):
        lines = (b"%d %d of a report\n" % (number, line) + b"-" * 1000 for line in range(10_000))
        node.wire.ok("PUT", f"/data/{number}", b"".join(lines))

    put_text(0)
    assert node.pack_bytes() > 9 * MIB
    # That is more than the disk has.
    for number in range(1, 30):
        put_text(number)
    assert node.pack_bytes() < 80 * MIB
    assert node.admin("repack", "run").returncode == 0
    assert node.pack_bytes() < 10 * MIB
