"""SSE-S3 and SSE-C, as clients see them."""

import hashlib
import io
import shutil

import pytest
from node import KIB, MIB, Node
from sealing import (
    DEFAULT_RULE,
    MASTER,
    MINE,
    PLAIN,
    SSE,
    THEIRS,
    WITH_MASTER_KEY,
    complete,
    customer,
    put_default,
    put_in_parts,
    read,
)
from wire import checksum, encode, etag_of

ENABLED = {"x-amz-checksum-mode": "ENABLED"}


def each_mode(name, *modes):
    return pytest.mark.parametrize(name, modes, ids=lambda mode: mode.name)


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    made = Node(tmp_path_factory.mktemp("sealed"), ["--behind-tls-proxy"], WITH_MASTER_KEY).start()
    yield made
    made.stop()
    shutil.rmtree(made.folder)


@each_mode("mode", MASTER, MINE)
@pytest.mark.parametrize("size", [0, 1, KIB, KIB + 1, 3 * MIB])
def test_an_object_reads_back_whole_and_in_ranges(wire, path, rng, mode, size):
    data = rng.randbytes(size // 2).ljust(size, b"a")
    crc = {"x-amz-checksum-crc32": checksum("crc32", data)}
    written = wire.ok("PUT", path, data, headers=mode.write | crc)
    mode.assert_answered(written)
    assert (written.headers["ETag"] == etag_of(data)) == (mode is MASTER)
    assert read(wire, path, mode) == data
    matching = mode.read | ENABLED | {"if-match": written.headers["ETag"]}
    head = wire.ok("HEAD", path, headers=matching)
    mode.assert_answered(head)
    for reply in written, head:
        assert reply.headers["x-amz-checksum-crc32"] == crc["x-amz-checksum-crc32"]
    for _ in range(min(size, 3)):
        first, last = sorted(rng.randrange(size) for _ in range(2))
        reply = wire.ok("GET", path, headers=mode.read | {"range": f"bytes={first}-{last}"})
        assert reply.body == data[first : last + 1]


@each_mode("mode", MASTER, MINE)
def test_parts_keep_their_bytes_and_checksums(wire, path, rng, mode):
    parts = [rng.randbytes(5 * MIB), b"end"]
    whole = b"".join(parts)
    asked = {"x-amz-checksum-algorithm": "CRC32", "x-amz-checksum-type": "FULL_OBJECT"}
    done = put_in_parts(wire, path, parts, mode, asked)
    assert done.text("ChecksumCRC32") == checksum("crc32", whole)
    assert done.text("Location").startswith("https://")
    assert read(wire, path, mode) == whole
    second = wire.ok("GET", path, query={"partNumber": 2}, headers=mode.read | ENABLED)
    assert second.body == b"end"
    assert second.headers["x-amz-checksum-crc32"] == checksum("crc32", b"end")
    wanted = {"x-amz-object-attributes": "Checksum,ObjectParts"}
    described = wire.ok("GET", path, query={"attributes": ""}, headers=mode.read | wanted)
    assert described.text("Checksum/ChecksumCRC32") == checksum("crc32", whole)
    assert described.texts("ObjectParts/Part/ChecksumCRC32") == [
        checksum("crc32", part) for part in parts
    ]


@each_mode("source", PLAIN, MASTER, MINE)
@each_mode("target", PLAIN, MASTER, MINE, THEIRS)
def test_a_copy_goes_from_any_key_to_any(wire, path, rng, source, target):
    copied = source.as_source | {"x-amz-copy-source": path}
    for data in b"", b"small", rng.randbytes(300 * KIB):
        crc = checksum("crc32", data)
        wire.ok("PUT", path, data, headers=source.write | {"x-amz-checksum-crc32": crc})
        reply = wire.ok("PUT", f"{path}2", headers=copied | target.write)
        target.assert_answered(reply)
        assert (reply.text("ETag") == etag_of(data)) == (target in (PLAIN, MASTER))
        got = wire.ok("GET", f"{path}2", headers=target.read | ENABLED)
        assert (got.body, got.headers["ETag"]) == (data, reply.text("ETag"))
        assert got.headers["x-amz-checksum-crc32"] == reply.text("ChecksumCRC32") == crc
    upload = wire.create_upload(f"{path}3", target.write)
    copied["x-amz-copy-source-range"] = "bytes=7-299999"
    part = wire.put_part(f"{path}3", upload, 1, None, copied | target.read)
    target.assert_answered(part)
    assert complete(wire, f"{path}3", upload, [part.text("ETag")]).status == 200
    assert read(wire, f"{path}3", target) == data[7:300000]


def test_a_copy_onto_itself_changes_the_key(wire, path, rng):
    data = rng.randbytes(3 * MIB)
    wire.ok("PUT", path, data, headers=MINE.write)
    wire.ok("PUT", path, headers=MINE.as_source | THEIRS.write | {"x-amz-copy-source": path})
    assert read(wire, path, THEIRS) == data
    assert wire.call("GET", path, headers=MINE.read).status == 403


@pytest.mark.parametrize(
    "stored, given, error",
    [
        (MINE, PLAIN, (400, "InvalidRequest")),
        (MINE, THEIRS, (403, "AccessDenied")),
        (PLAIN, MINE, (400, "InvalidRequest")),
        (MASTER, MINE, (400, "InvalidRequest")),
    ],
)
def test_only_the_right_key_opens_an_object_or_an_upload(wire, path, stored, given, error):
    wire.ok("PUT", path, b"", headers=stored.write)
    assert wire.call("GET", path, headers=given.read | {"if-none-match": "*"}).error == error
    assert wire.call("HEAD", path, headers=given.read).status == error[0]
    wanted = given.read | {"x-amz-object-attributes": "ETag"}
    assert wire.call("GET", path, query={"attributes": ""}, headers=wanted).error == error
    copied = given.as_source | {"x-amz-copy-source": path}
    assert wire.call("PUT", f"{path}2", headers=copied).error == error
    assert wire.put_part(path, wire.create_upload(path), 1, None, copied).error == error
    upload = wire.create_upload(path, stored.write)
    assert wire.put_part(path, upload, 1, b"x", given.read).error == (400, "InvalidRequest")


def test_an_upload_with_checksums_needs_its_key_to_be_listed_and_completed(wire, path):
    upload = wire.create_upload(path, MINE.write | {"x-amz-checksum-algorithm": "SHA256"})
    etags = [wire.put_part(path, upload, 1, b"x", MINE.read).headers["ETag"]]
    for wrong in PLAIN, THEIRS:
        listed = wire.call("GET", path, query={"uploadId": upload}, headers=wrong.read)
        assert listed.error == (400, "InvalidRequest")
        assert complete(wire, path, upload, etags, wrong.read).error == (400, "InvalidRequest")
    listed = wire.ok("GET", path, query={"uploadId": upload}, headers=MINE.read)
    assert listed.texts("Part/ETag") == etags
    assert listed.text("Part/ChecksumSHA256") == checksum("sha256", b"x")
    composite = checksum("sha256", hashlib.sha256(b"x").digest()) + "-1"
    stated = MINE.read | {"x-amz-checksum-sha256": composite}
    for _ in "first", "repeat":
        assert complete(wire, path, upload, etags, stated).text("ChecksumSHA256") == composite
    assert complete(wire, path, upload, etags).error == (400, "InvalidRequest")


def without(name):
    return {other: value for other, value in MINE.write.items() if other != f"{SSE}-{name}"}


@pytest.mark.parametrize(
    "headers, code, words",
    [
        ({SSE: "aws:kms"}, "NotImplemented", "aws:kms"),
        ({SSE: "aws:kms:dsse"}, "NotImplemented", "aws:kms:dsse"),
        ({SSE: "AES192"}, "InvalidArgument", "AES256"),
        ({f"{SSE}-aws-kms-key-id": "k"}, "NotImplemented", "KMS"),
        ({f"{SSE}-context": "e30="}, "NotImplemented", "KMS"),
        ({SSE: "AES256", f"{SSE}-bucket-key-enabled": "true"}, "NotImplemented", "bucket keys"),
        ({f"{SSE}-costumer-key": "k"}, "InvalidArgument", "unknown"),
        (MINE.write | MASTER.write, "InvalidArgument", "exclude"),
        (MINE.as_source, "InvalidArgument", "does not take"),
        (without("customer-algorithm"), "InvalidArgument", "customer-algorithm"),
        (without("customer-key"), "InvalidArgument", "customer-key."),
        (without("customer-key-md5"), "InvalidArgument", "customer-key-md5"),
        (customer("short", bytes(31)).write, "InvalidArgument", "256 bits"),
        (customer("long", bytes(33)).write, "InvalidArgument", "256 bits"),
        (MINE.write | {f"{SSE}-customer-key-md5": encode(bytes(16))}, "InvalidArgument", "MD5"),
        (MINE.write | {f"{SSE}-customer-algorithm": "DES"}, "InvalidEncryption", "AES256"),
    ],
)
def test_a_bad_request_for_encryption_is_refused_by_name(wire, old, headers, code, words):
    for reply in (
        wire.call("PUT", old, b"new", headers=headers),
        wire.call("POST", old, query={"uploads": ""}, headers=headers),
    ):
        assert reply.text("Code").startswith(code) and words in reply.text("Message")
        assert encode(MINE.key).encode() not in reply.body


def test_an_operation_refuses_headers_that_it_would_ignore(wire, old):
    cases = ("GET", old, MASTER), ("DELETE", old, MINE), ("PUT", "/new", MASTER)
    for method, target, mode in cases:
        assert wire.call(method, target, headers=mode.write).error == (400, "InvalidArgument")


def test_a_default_applies_to_every_write_that_asks_for_nothing_else(wire, s3, bucket, old):
    rule = {"ApplyServerSideEncryptionByDefault": {"SSEAlgorithm": "AES256"}}
    s3.put_bucket_encryption(Bucket=bucket, ServerSideEncryptionConfiguration={"Rules": [rule]})
    found = s3.get_bucket_encryption(Bucket=bucket)["ServerSideEncryptionConfiguration"]
    assert found == {"Rules": [rule | {"BucketKeyEnabled": False}]}
    wire.ok("PUT", f"/{bucket}/put", b"old")
    wire.ok("PUT", f"/{bucket}/copy", headers={"x-amz-copy-source": old})
    wire.put_in_parts(f"/{bucket}/parts", [b"old"])
    wire.ok("PUT", f"/{bucket}/mine", b"old", headers=MINE.write)
    s3.delete_bucket_encryption(Bucket=bucket)
    gone = wire.call("GET", f"/{bucket}", query={"encryption": ""})
    assert gone.error == (404, "ServerSideEncryptionConfigurationNotFoundError")
    wire.ok("PUT", f"/{bucket}/later", b"old")
    modes = dict(key=PLAIN, put=MASTER, copy=MASTER, parts=MASTER, mine=MINE, later=PLAIN)
    for key, mode in modes.items():
        assert read(wire, f"/{bucket}/{key}", mode) == b"old"


BLOCKED = "<BlockedEncryptionTypes><EncryptionType>{}</EncryptionType></BlockedEncryptionTypes>"


@pytest.mark.parametrize(
    "text, replacement, status",
    [
        ("AES256", "\r\n  AES256\r\n", 200),
        ("<ServerSide", "\ufeff<?xml version='1.0'?>\r\n<ServerSide", 200),
        ("<Rule>", "<Rule>\r\n<BucketKeyEnabled>false</BucketKeyEnabled>", 200),
        ("<Rule>", "<Rule>" + BLOCKED.format("NONE"), 200),
        ("<Rule>", "<Rule>" + BLOCKED.format("SSE-C"), 501),
        ("<Rule>", "<Rule><BucketKeyEnabled>true</BucketKeyEnabled>", 501),
        ("AES256", "aws:kms", 501),
        ("AES256", "", 400),
        ("<SSEAlgorithm>", "<KMSMasterKeyID>k</KMSMasterKeyID><SSEAlgorithm>", 400),
        ("<Rule>", "<Rule/><Rule>", 400),
        ("<Rule>", "<Rule><Colour/>", 400),
    ],
)
def test_a_default_is_understood_or_refused(wire, bucket, text, replacement, status):
    assert put_default(wire, bucket, DEFAULT_RULE.replace(text, replacement)).status == status
    stored = wire.call("GET", f"/{bucket}", query={"encryption": ""})
    assert stored.status == (200 if status == 200 else 404)


def test_boto3_transfers_a_large_file_under_a_customers_key(s3, bucket, rng):
    data = rng.randbytes(9 * MIB)
    key = {"SSECustomerAlgorithm": "AES256", "SSECustomerKey": MINE.key}
    s3.upload_fileobj(io.BytesIO(data), bucket, "key", key)
    got = io.BytesIO()
    s3.download_fileobj(bucket, "key", got, key)
    assert got.getvalue() == data
