import errno
import http.client
import os
import resource

import pytest
from faulty import FaultyDisk
from node import FAST_GC, KIB, MIB, ROOT_KEYS, wait_until
from repacking import BUSY_REPACK, extents, nights
from wire import CONNECTION_LOST


@pytest.fixture
def faulty(new_node, tmp_path, rng):
    """A node that holds one object, and whose writes and syncs fail on demand."""
    disk = FaultyDisk(tmp_path)
    node = new_node(*FAST_GC, env=ROOT_KEYS | disk.env)
    node.fail, node.heal = disk.fail, disk.heal
    node.data = rng.randbytes(MIB)
    node.start().wire.ok("PUT", "/data")
    node.wire.ok("PUT", "/data/key", node.data)
    return node


@pytest.fixture
def repacking(faulty, rng):
    """The same with repack always busy, and a second object that lies in an extent."""
    faulty.restart(*BUSY_REPACK)
    faulty.wire.ok("PUT", "/data/stacked", nights(rng, 1)[0])
    wait_until(lambda: extents(faulty), "there is an extent")
    wait_until(lambda: not faulty.status()["repack"]["waiting_versions"], "no version waits")
    return faulty


def assert_ends_empty(node):
    wait_until(lambda: not extents(node), "the extents are gone")
    wait_until(lambda: not node.status()["repack"]["waiting_versions"], "no version waits")
    node.assert_ends_empty()


def assert_a_write_stops_it(node, rng):
    with pytest.raises(CONNECTION_LOST):
        node.wire.call("PUT", "/data/new", rng.randbytes(100 * KIB))
    assert node.wait() == 1
    assert " fatal " in node.log


@pytest.mark.parametrize(
    "kind, number, text",
    [
        ("sync", errno.EIO, ".pack"),
        ("write", errno.EIO, "/meta/"),
        ("write", errno.ENOSPC, "/meta/"),
        ("write", errno.ENOSPC, "/index/"),
    ],
)
def test_a_failed_sync_or_database_write_stops_the_process(faulty, rng, kind, number, text):
    faulty.fail(kind, number, text)
    assert_a_write_stops_it(faulty, rng)
    assert os.strerror(number) in faulty.log
    faulty.heal()
    assert faulty.start().wire.read("/data/key") == faulty.data


@pytest.mark.parametrize("text", ["/meta/", "/index/"])
def test_a_failed_database_sync_stops_the_process(faulty, text):
    faulty.fail("sync", errno.EIO, text)
    faulty.process.terminate()
    assert faulty.wait() == 1
    faulty.heal()
    assert faulty.start().wire.read("/data/key") == faulty.data


def test_a_failed_write_of_the_log_stops_the_process(used):
    resource.prlimit(used.start().process.pid, resource.RLIMIT_FSIZE, (0, 0))
    with pytest.raises(CONNECTION_LOST):
        used.wire.call("DELETE", "/data/key")
    assert used.wait() == 1
    assert "write the Raft log" in used.log
    assert used.start().wire.read("/data/key") == used.data


def test_a_full_disk_fails_the_upload_alone(repacking, rng):
    data = rng.randbytes(5 * MIB)
    repacking.fail("write", errno.ENOSPC, ".pack")
    assert repacking.wire.call("PUT", "/data/key", data).error == (507, "InsufficientStorage")
    assert repacking.wire.read("/data/key") == repacking.data
    repacking.heal()
    repacking.wire.ok("PUT", "/data/key", data)
    assert repacking.wire.read("/data/key") == data
    repacking.admin("bucket", "delete", "data", "--force")
    assert_ends_empty(repacking)


def test_below_the_reserve_only_writes_are_refused(repacking):
    upload = repacking.wire.create_upload("/data/open")
    repacking.restart("--disk-reserve", "900TB")
    wire = repacking.wire
    for reply in [
        wire.call("PUT", "/data/key", b"new"),
        wire.call("PUT", "/data/copy", headers={"x-amz-copy-source": "/data/key"}),
        wire.call("POST", "/data/key", query={"uploads": ""}),
        wire.put_part("/data/open", upload, 1, b"new"),
        wire.call("PUT", "/another"),
    ]:
        assert reply.error == (507, "InsufficientStorage")
    assert wire.read("/data/key") == repacking.data
    wire.ok("DELETE", "/data/key")
    wire.ok("DELETE", "/data/stacked")
    wire.ok("DELETE", "/data")
    assert_ends_empty(repacking)


def test_space_comes_back_where_no_file_can_be_created(repacking):
    repacking.fail("write", errno.ENOSPC, ".new")
    repacking.admin("bucket", "delete", "data", "--force")
    assert_ends_empty(repacking)


def flip_byte(node, offset):
    (pack,) = node.packs()
    with open(pack, "r+b") as file:
        file.seek(offset)
        (byte,) = file.read(1)
        file.seek(offset)
        file.write(bytes([byte ^ 1]))


@pytest.mark.parametrize("offset", [10, 1000])
def test_a_corrupt_first_chunk_is_an_error_and_a_new_upload_heals_it(faulty, offset):
    wire = faulty.wire
    flip_byte(faulty, offset)
    assert wire.call("GET", "/data/key").error == (500, "InternalError")
    assert faulty.metrics()["talus_corrupt_reads_total"] == 1
    assert wire.ok("GET", "/data/key", headers={"range": "bytes=-9"}).body == faulty.data[-9:]
    wire.ok("PUT", "/data/again", faulty.data)
    assert wire.read("/data/key") == faulty.data


def test_a_corrupt_later_chunk_cuts_the_download_short(faulty):
    flip_byte(faulty, 700 * KIB)
    with pytest.raises(http.client.IncompleteRead) as cut:
        faulty.wire.call("GET", "/data/key")
    assert faulty.data.startswith(cut.value.partial)
    wait_until(lambda: "/data/key is cut short" in faulty.log, "the object is named in the log")
