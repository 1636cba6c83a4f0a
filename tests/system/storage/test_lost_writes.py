"""After a failed sync, Linux keeps the bytes in the page cache, as if they were on the disk."""

import errno
import shutil

import pytest
from faulty import FaultyDisk
from node import KIB, MIB, ROOT_KEYS, talus, wait_until
from wire import CONNECTION_LOST

# Either way to reach the disk must be enough by itself.
KERNELS = {"usual": None, "keeps its cache": ("advise", 0), "like ext4": ("direct", errno.EIO)}


@pytest.fixture
def disk(tmp_path):
    return FaultyDisk(tmp_path)


@pytest.fixture
def served(new_node, disk, rng):
    node = new_node(env=ROOT_KEYS | disk.env).start()
    node.objects = {}
    node.wire.ok("PUT", "/data")
    put(node, "/data/old", rng.randbytes(MIB))
    return node


def put(node, path, data):
    node.wire.ok("PUT", path, data)
    node.objects[path] = data


def fail_an_upload(node, disk, text, data):
    disk.fail("sync", errno.ENOSPC, text)
    with pytest.raises(CONNECTION_LOST):
        node.wire.call("PUT", "/data/new", data)
    assert node.wait() == 1
    assert disk.unwritten()
    disk.heal()


def assert_all_outlives_a_remount(node, disk):
    node.kill()
    disk.remount()
    node.start()
    for path, data in node.objects.items():
        assert node.wire.read(path) == data
    node.stop()
    checked = talus("fsck", "--data", node.folder)
    assert checked.returncode == 0, checked.stdout + checked.stderr


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("text", [".pack", ".segment"])
def test_a_retry_after_a_failed_sync_outlives_a_remount(served, disk, rng, text, kernel):
    data = rng.randbytes(300 * KIB)
    fail_an_upload(served, disk, text, data)
    if KERNELS[kernel]:
        disk.fail(*KERNELS[kernel], "/")
    put(served.start(), "/data/new", data)
    put(served, "/data/later", rng.randbytes(100 * KIB))
    assert_all_outlives_a_remount(served, disk)


def test_a_rebuilt_index_takes_nothing_from_the_cache(served, disk, rng):
    data = rng.randbytes(300 * KIB)
    fail_an_upload(served, disk, ".pack", data)
    shutil.rmtree(served.folder / "index")
    put(served.start(), "/data/new", data)
    assert_all_outlives_a_remount(served, disk)


def test_a_pack_whose_number_the_floor_failed_to_keep_is_written_again(served, disk, rng):
    data = rng.randbytes(300 * KIB)
    served.restart()
    fail_an_upload(served, disk, "/floor", data)
    put(served.start(), "/data/new", data)
    floor = (served.folder / "packs" / "floor").read_bytes()
    assert [held.read_bytes() for held in disk.unwritten()] in ([], [floor])
    assert_all_outlives_a_remount(served, disk)


@pytest.mark.parametrize("restarts_first", [True, False])
@pytest.mark.parametrize("text", ["/meta/0", "/index/0", "/witness"])
def test_what_a_database_failed_to_sync_comes_back(served, disk, rng, text, restarts_first):
    wait_until((served.folder / "packs" / "witness").exists, "there is a witness")
    disk.fail("sync", errno.ENOSPC, text)
    try:
        put(served, "/data/new", rng.randbytes(300 * KIB))
    except CONNECTION_LOST:
        pass  # A sync in the background has come first.
    if text != "/witness":
        served.process.terminate()
    assert served.wait() == 1
    assert disk.unwritten()
    disk.heal()
    if not restarts_first:
        disk.remount()
    put(served.start(), "/data/later", rng.randbytes(100 * KIB))
    assert_all_outlives_a_remount(served, disk)


def test_a_backup_after_a_failed_one_outlives_a_remount(served, disk, new_node, tmp_path):
    folder = tmp_path / "backups"
    env = ROOT_KEYS | disk.env | {"TALUS_ADMIN_URL": f"http://{served.admin_address}"}
    disk.fail("sync", errno.ENOSPC, "backups/packs/0")
    assert talus("admin", "backup", "--to", folder, env=env).returncode == 1
    assert disk.unwritten()
    disk.heal()
    assert talus("admin", "backup", "--to", folder, env=env).returncode == 0
    disk.remount()
    restored = new_node()
    result = talus("restore", "--from", folder, "--data", restored.folder)
    assert result.returncode == 0, result.stderr
    assert restored.start().wire.read("/data/old") == served.objects["/data/old"]
