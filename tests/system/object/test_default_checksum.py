"""An object that comes without a checksum gets a CRC64NVME of all its bytes."""

import functools
import random

import pytest
from forms import form_body, post, sign_form
from node import MIB, Node
from sealing import MASTER, MINE, PLAIN, WITH_MASTER_KEY, complete, put_in_parts
from wire import checksum

NAME = "x-amz-checksum-crc64nvme"
PARTS = [random.Random(1).randbytes(5 * MIB), b"the last part"]
every_mode = pytest.mark.parametrize("mode", [PLAIN, MASTER, MINE], ids=lambda mode: mode.name)


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    made = Node(tmp_path_factory.mktemp("default"), ["--behind-tls-proxy"], WITH_MASTER_KEY).start()
    yield made
    made.stop()


@functools.cache
def crc_of_parts():
    return checksum("crc64nvme", b"".join(PARTS))


def stored_crc(wire, path, mode=PLAIN):
    headers = wire.ok("HEAD", path, headers=mode.read | {"x-amz-checksum-mode": "ENABLED"}).headers
    assert headers["x-amz-checksum-type"] == (headers[NAME] and "FULL_OBJECT")
    return headers[NAME]


@every_mode
@pytest.mark.parametrize("data", [b"", b"123456789", PARTS[0][:70_001]], ids=len)
def test_a_put_gets_one(wire, path, mode, data):
    expected = checksum("crc64nvme", data)
    assert wire.ok("PUT", path, data, headers=mode.write).headers[NAME] == expected
    assert stored_crc(wire, path, mode) == expected


def test_a_form_gets_one(wire, bucket, path):
    assert post(wire, bucket, form_body(sign_form(wire, bucket, {"key": "key"}))).status == 204
    assert stored_crc(wire, path) == checksum("crc64nvme", b"data")


@every_mode
def test_an_upload_in_parts_gets_one(wire, path, mode):
    assert put_in_parts(wire, path, PARTS, mode).text("ChecksumCRC64NVME") == crc_of_parts()
    assert stored_crc(wire, path, mode) == crc_of_parts()


@every_mode
def test_parts_may_be_copied_or_have_checksums_of_their_own(wire, path, mode):
    wire.ok("PUT", f"{path}-source", PARTS[0])
    upload = wire.create_upload(path, mode.write)
    source = {"x-amz-copy-source": f"{path}-source"}
    own = {"x-amz-checksum-crc32": checksum("crc32", PARTS[1])}
    first = wire.put_part(path, upload, 1, None, mode.read | source)
    second = wire.put_part(path, upload, 2, PARTS[1], mode.read | own)
    etags = [first.text("ETag"), second.headers["ETag"]]
    wrong = complete(wire, path, upload, etags, mode.read | {NAME: checksum("crc64nvme", b"")})
    assert wrong.error == (400, "BadDigest")
    for _ in range(2):
        reply = complete(wire, path, upload, etags, mode.read)
        assert reply.text("ChecksumCRC64NVME") == crc_of_parts()


def test_an_upload_that_is_completed_without_its_key_has_none(wire, path):
    upload = wire.create_upload(path, MINE.write)
    etag = wire.put_part(path, upload, 1, b"data", MINE.read).headers["ETag"]
    assert complete(wire, path, upload, [etag]).status == 200
    assert stored_crc(wire, path, MINE) is None


def test_format_1_adds_none_that_it_could_not_mask(new_node):
    node = new_node("--hold-format", env=WITH_MASTER_KEY).start()
    node.wire.ok("PUT", "/bucket")
    for mode, expected in [(PLAIN, checksum("crc64nvme", b"data")), (MASTER, None)]:
        node.wire.ok("PUT", f"/bucket/{mode.name}", b"data", headers=mode.write)
        assert stored_crc(node.wire, f"/bucket/{mode.name}") == expected
    node.wire.ok("PUT", "/bucket/copy", headers={"x-amz-copy-source": "bucket/master"})
    assert stored_crc(node.wire, "/bucket/copy") == checksum("crc64nvme", b"data")
