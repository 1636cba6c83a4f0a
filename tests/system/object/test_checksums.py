import hashlib
import random

import pytest
from forms import form_body, post, sign_form
from node import MIB
from wire import DIGESTS, checksum, encode

WANT_CHECKSUM = {"x-amz-checksum-mode": "ENABLED"}
PARTS = [random.Random(1).randbytes(5 * MIB), b"the last part"]


@pytest.mark.parametrize("algorithm", DIGESTS)
def test_a_checksum_is_checked_kept_and_copied(wire, path, rng, algorithm):
    data = rng.randbytes(200_000)
    name, value = f"x-amz-checksum-{algorithm}", checksum(algorithm, data)
    assert wire.call("PUT", path, data + b"!", headers={name: value}).error == (400, "BadDigest")
    assert wire.call("HEAD", path).status == 404
    assert wire.ok("PUT", path, data, headers={name: value}).headers[name] == value
    wire.ok("PUT", f"{path}2", headers={"x-amz-copy-source": path})
    for stored in [path, f"{path}2"]:
        headers = wire.ok("HEAD", stored, headers=WANT_CHECKSUM).headers
        assert (headers[name], headers["x-amz-checksum-type"]) == (value, "FULL_OBJECT")
    assert wire.ok("GET", path).headers[name] is None
    assert wire.ok("GET", path, headers=WANT_CHECKSUM | {"range": "bytes=1-"}).headers[name] is None


@pytest.mark.parametrize("algorithm", DIGESTS)
def test_a_form_can_have_a_checksum(wire, bucket, path, algorithm):
    name, value = f"x-amz-checksum-{algorithm}", checksum(algorithm, b"data")
    fields = sign_form(wire, bucket, {"key": "key", name: value})
    assert post(wire, bucket, form_body(fields, b"other")).error == (400, "BadDigest")
    assert post(wire, bucket, form_body(fields, b"data")).status == 204
    assert wire.ok("HEAD", path, headers=WANT_CHECKSUM).headers[name] == value
    listed = wire.ok("GET", f"/{bucket}").text("Contents/ChecksumAlgorithm")
    assert listed == algorithm.upper()


@pytest.mark.parametrize("algorithm", DIGESTS)
def test_a_copy_can_change_the_checksum(wire, path, rng, algorithm):
    data = rng.randbytes(300_000)
    wire.ok("PUT", path, data)
    reply = wire.ok(
        "PUT", path, headers={"x-amz-copy-source": path, "x-amz-checksum-algorithm": algorithm}
    )
    assert reply.text(f"Checksum{algorithm.upper()}") == checksum(algorithm, data)


@pytest.mark.parametrize(
    "headers, code",
    [
        ({"content-md5": encode(hashlib.md5(b"other").digest())}, "BadDigest"),
        ({"content-md5": "short"}, "InvalidDigest"),
        ({"content-md5": ""}, "InvalidDigest"),
        ({"x-amz-checksum-crc32": "bad"}, "InvalidRequest"),
        ({"x-amz-checksum-xxhash64": "AAAAAAAAAAA="}, "BadDigest"),
        ({"x-amz-checksum-adler32": "AAAAAA=="}, "InvalidRequest"),
        ({f"x-amz-checksum-{name}": checksum(name, b"new") for name in DIGESTS}, "InvalidRequest"),
    ],
)
def test_a_bad_digest_stores_nothing(wire, path, headers, code):
    wire.ok("PUT", path, b"old", headers={"content-md5": encode(hashlib.md5(b"old").digest())})
    assert wire.call("PUT", path, b"new", headers=headers).error == (400, code)
    assert wire.read(path) == b"old"


def test_a_batch_with_a_bad_digest_deletes_nothing(wire, bucket, path):
    wire.ok("PUT", path, b"kept")
    body = b"<Delete><Object><Key>key</Key></Object></Delete>"
    headers = {"x-amz-checksum-crc32": checksum("crc32", b"other")}
    assert wire.call("POST", f"/{bucket}", body, {"delete": ""}, headers).error == (
        400,
        "BadDigest",
    )
    assert wire.read(path) == b"kept"


@pytest.mark.parametrize(
    "algorithm, kind",
    [
        *((name, "COMPOSITE") for name in DIGESTS if name != "crc64nvme"),
        *((name, "FULL_OBJECT") for name in ["crc32", "crc32c", "crc64nvme"]),
    ],
)
def test_an_object_of_parts_has_a_checksum(wire, path, algorithm, kind):
    name = f"x-amz-checksum-{algorithm}"
    upload = wire.create_upload(
        path, {"x-amz-checksum-algorithm": algorithm.upper(), "x-amz-checksum-type": kind}
    )
    digests = [DIGESTS[algorithm](part) for part in PARTS]
    wire.put_part(path, upload, 1, PARTS[0], {name: encode(digests[0])})
    assert wire.put_part(path, upload, 2, PARTS[1]).headers[name] == encode(digests[1])
    if kind == "COMPOSITE":
        expected = checksum(algorithm, b"".join(digests)) + "-2"
    else:
        expected = checksum(algorithm, b"".join(PARTS))
    parts = list(enumerate(PARTS, 1))
    wrong = wire.complete(path, upload, parts, {name: checksum(algorithm, b"other")})
    assert wrong.error == (400, "BadDigest")
    reply = wire.complete(path, upload, parts, {name: expected})
    assert (reply.text(f"Checksum{algorithm.upper()}"), reply.text("ChecksumType")) == (
        expected,
        kind,
    )
    headers = wire.ok("HEAD", path, headers=WANT_CHECKSUM).headers
    assert (headers[name], headers["x-amz-checksum-type"]) == (expected, kind)
    part = wire.ok("GET", path, query={"partNumber": 2}, headers=WANT_CHECKSUM)
    assert part.headers[name] == encode(digests[1])


@pytest.mark.parametrize(
    "algorithm, kind",
    [("SHA256", "FULL_OBJECT"), ("XXHASH3", "FULL_OBJECT"), ("CRC64NVME", "COMPOSITE")],
)
def test_an_impossible_checksum_type_is_refused(wire, path, algorithm, kind):
    headers = {"x-amz-checksum-algorithm": algorithm, "x-amz-checksum-type": kind}
    assert wire.call("POST", path, None, {"uploads": ""}, headers).error == (400, "InvalidRequest")


def test_a_part_must_use_the_uploads_algorithm(wire, path):
    upload = wire.create_upload(path, {"x-amz-checksum-algorithm": "SHA256"})
    reply = wire.put_part(path, upload, 1, b"x", {"x-amz-checksum-crc32": checksum("crc32", b"x")})
    assert reply.error == (400, "InvalidRequest")


def test_the_newer_algorithms_wait_for_format_2(new_node):
    node = new_node("--hold-format").start()
    wire = node.wire
    wire.ok("PUT", "/bucket")
    wire.ok("PUT", "/bucket/old", b"old")
    upload = wire.create_upload("/bucket/key")
    for name in ["md5", "sha512", "xxhash64", "xxhash3", "xxhash128"]:
        stated = {f"x-amz-checksum-{name}": checksum(name, b"new")}
        named = {"x-amz-checksum-algorithm": name}
        for reply in [
            wire.call("PUT", "/bucket/key", b"new", headers=stated),
            wire.call("PUT", "/bucket/key", headers=named | {"x-amz-copy-source": "bucket/old"}),
            wire.call("POST", "/bucket/key", query={"uploads": ""}, headers=named),
            wire.put_part("/bucket/key", upload, 1, b"new", stated),
        ]:
            assert "needs format 2" in reply.text("Message"), name
    assert wire.call("HEAD", "/bucket/key").status == 404
