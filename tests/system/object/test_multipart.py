import hashlib
import random

import pytest
from node import MIB
from wire import etag_of

FIRST = random.Random(1).randbytes(5 * MIB)
SECOND = random.Random(2).randbytes(5 * MIB + 1)
LAST = b"the last part"


def test_parts_become_one_object(wire, path):
    bodies = [FIRST, SECOND, LAST]
    reply = wire.put_in_parts(path, bodies, {"content-type": "a/b", "x-amz-meta-m": "1"})
    digests = b"".join(hashlib.md5(body).digest() for body in bodies)
    got = wire.ok("GET", path)
    assert reply.text("ETag") == got.headers["etag"] == f'"{hashlib.md5(digests).hexdigest()}-3"'
    assert got.body == b"".join(bodies)
    assert (got.headers["content-type"], got.headers["x-amz-meta-m"]) == ("a/b", "1")
    across = wire.ok("GET", path, headers={"range": f"bytes={5 * MIB - 2}-{10 * MIB + 2}"})
    assert across.body == FIRST[-2:] + SECOND + LAST[:2]


def test_a_part_is_read_by_its_position(wire, path):
    upload = wire.create_upload(path)
    parts = [(3, FIRST), (10000, LAST)]
    for number, data in parts:
        wire.put_part(path, upload, number, data)
    wire.complete(path, upload, parts)
    reply = wire.ok("GET", path, query={"partNumber": 2})
    size = len(FIRST) + len(LAST)
    assert (reply.status, reply.body, reply.headers["x-amz-mp-parts-count"]) == (206, LAST, "2")
    assert reply.headers["content-range"] == f"bytes {len(FIRST)}-{size - 1}/{size}"
    assert wire.ok("HEAD", path, query={"partNumber": 1}).headers["content-length"] == str(5 * MIB)
    assert wire.call("GET", path, query={"partNumber": 3}).error == (416, "InvalidPartNumber")


def test_a_plain_object_is_its_own_first_part(wire, path):
    wire.ok("PUT", path, b"plain")
    assert wire.ok("GET", path, query={"partNumber": 1}).body == b"plain"
    assert wire.call("GET", path, query={"partNumber": 2}).status == 416


def test_an_object_can_be_one_empty_part(wire, path):
    wire.put_in_parts(path, [b""])
    assert wire.read(path) == b""


def test_the_last_try_at_a_part_counts_and_others_are_left_out(wire, path):
    upload = wire.create_upload(path)
    for number, data in [(1, SECOND), (1, FIRST), (2, SECOND), (3, LAST)]:
        assert wire.put_part(path, upload, number, data).headers["etag"] == etag_of(data)
    assert wire.complete(path, upload, [(1, FIRST), (3, LAST)]).status == 200
    assert wire.read(path) == FIRST + LAST


@pytest.mark.parametrize(
    "parts, code",
    [
        ([], "MalformedXML"),
        ([(1, b"other")], "InvalidPart"),
        ([(9, b"one")], "InvalidPart"),
        ([(2, b"two"), (1, b"one")], "InvalidPartOrder"),
        ([(1, b"one"), (2, b"two")], "EntityTooSmall"),
    ],
)
def test_a_refused_completion_can_be_corrected(wire, path, parts, code):
    upload = wire.create_upload(path)
    wire.put_part(path, upload, 1, b"one")
    wire.put_part(path, upload, 2, b"two")
    assert wire.complete(path, upload, parts).error == (400, code)
    assert wire.call("HEAD", path).status == 404
    assert wire.complete(path, upload, [(2, b"two")]).status == 200
    assert wire.read(path) == b"two"


def test_a_completion_can_be_repeated_but_not_aborted(wire, path):
    upload = wire.create_upload(path)
    wire.put_part(path, upload, 1, LAST)
    replies = [wire.complete(path, upload, [(1, LAST)]) for _ in range(2)]
    assert replies[0].text("ETag") == replies[1].text("ETag")
    assert wire.complete(path, upload, [(1, LAST)], {"x-amz-mp-object-size": "1"}).status == 400
    assert wire.call("DELETE", path, query={"uploadId": upload}).error == (404, "NoSuchUpload")
    assert wire.read(path) == LAST


def test_an_abort_ends_the_upload_and_keeps_the_object(wire, path):
    wire.ok("PUT", path, b"kept")
    upload = wire.create_upload(path)
    wire.put_part(path, upload, 1, LAST)
    assert wire.call("DELETE", path, query={"uploadId": upload}).status == 204
    assert wire.put_part(path, upload, 2, LAST).error == (404, "NoSuchUpload")
    assert wire.complete(path, upload, [(1, LAST)]).error == (404, "NoSuchUpload")
    assert wire.call("DELETE", path, query={"uploadId": ""}).error == (404, "NoSuchUpload")
    assert wire.read(path) == b"kept"


@pytest.mark.parametrize("key", ["a\x01b", "a\x00b", "a\uffffb"])
def test_a_key_that_xml_cannot_carry_is_uploaded_in_parts(wire, bucket, key):
    assert wire.put_in_parts(f"/{bucket}/{key}", [LAST]).text("ETag").endswith('-1"')
    assert wire.read(f"/{bucket}/{key}") == LAST


def test_an_upload_belongs_to_its_key(wire, path):
    upload = wire.create_upload(path)
    assert wire.put_part(path + "2", upload, 1, LAST).error == (404, "NoSuchUpload")


@pytest.mark.parametrize("number", [0, 10001, "x", ""])
def test_a_bad_part_number_is_refused(wire, path, number):
    reply = wire.put_part(path, wire.create_upload(path), number, LAST)
    assert reply.error == (400, "InvalidArgument")


def test_parts_are_listed_in_pages(s3, wire, bucket, path):
    upload = wire.create_upload(path)
    for number in [300, 2, 10000, 1, 256]:
        wire.put_part(path, upload, number, b"x" * number)
    pages = s3.get_paginator("list_parts").paginate(
        Bucket=bucket, Key="key", UploadId=upload, MaxParts=2
    )
    listed = [[(part["PartNumber"], part["Size"]) for part in page["Parts"]] for page in pages]
    assert listed == [[(1, 1), (2, 2)], [(256, 256), (300, 300)], [(10000, 10000)]]


@pytest.mark.parametrize("size", [1, 2, 1000])
def test_uploads_are_listed_by_key_and_then_by_age(s3, wire, bucket, size):
    made = [(key, wire.create_upload(f"/{bucket}/{key}")) for key in ["z", "a", "d/1", "a", "d/2"]]
    paginate = s3.get_paginator("list_multipart_uploads").paginate
    flat = paginate(Bucket=bucket, MaxUploads=size).build_full_result()
    assert [(entry["Key"], entry["UploadId"]) for entry in flat["Uploads"]] == sorted(
        made, key=lambda pair: pair[0]
    )
    grouped = paginate(Bucket=bucket, MaxUploads=size, Delimiter="/").build_full_result()
    assert [entry["Key"] for entry in grouped["Uploads"]] == ["a", "a", "z"]
    assert grouped["CommonPrefixes"] == [{"Prefix": "d/"}]
    assert wire.ok("GET", f"/{bucket}").texts("Contents") == []
