import pytest
from node import KIB, MIB
from wire import etag_of


def copy(wire, source, target, headers=None, query=None):
    return wire.call("PUT", target, None, query, {"x-amz-copy-source": source} | (headers or {}))


@pytest.mark.parametrize("size", [0, 100, 100 * KIB, 6 * MIB])
def test_a_copy_stores_no_chunk_and_outlives_its_source(node, wire, path, rng, size):
    data = rng.randbytes(size)
    wire.ok("PUT", path, data, headers={"content-type": "a/b", "x-amz-meta-m": "1"})
    stored_bytes = node.status()["stored_bytes"]
    assert copy(wire, path, f"{path}2", {"x-amz-meta-m": "ignored"}).text("ETag") == etag_of(data)
    assert node.status()["stored_bytes"] == stored_bytes
    wire.ok("DELETE", path)
    got = wire.ok("GET", f"{path}2")
    assert got.body == data
    assert (got.headers["content-type"], got.headers["x-amz-meta-m"]) == ("a/b", "1")


def test_an_object_of_parts_is_copied_to_another_bucket(wire, bucket, path, rng):
    bodies = [rng.randbytes(5 * MIB), b"end"]
    wire.put_in_parts(path, bodies)
    wire.ok("PUT", f"/{bucket}-2")
    assert copy(wire, path, f"/{bucket}-2/key").status == 200
    assert wire.read(f"/{bucket}-2/key") == b"".join(bodies)


@pytest.mark.parametrize("key", ["a b+c", "100%", "q?versionId=1", "\u00e9/../x"])
def test_an_odd_key_can_be_a_source(s3, wire, bucket, path, key):
    s3.put_object(Bucket=bucket, Key=key, Body=b"odd")
    s3.copy_object(Bucket=bucket, Key="key", CopySource={"Bucket": bucket, "Key": key})
    assert wire.read(path) == b"odd"


def test_a_copy_onto_itself_must_replace_the_metadata(wire, path, rng):
    data = rng.randbytes(5 * MIB)
    wire.ok("PUT", path, data, headers={"x-amz-meta-old": "1"})
    assert copy(wire, path, path).error == (400, "InvalidRequest")
    replace = {"x-amz-metadata-directive": "REPLACE", "x-amz-meta-new": "2"}
    assert copy(wire, path, path, replace).status == 200
    got = wire.ok("GET", path)
    assert got.body == data
    assert (got.headers["x-amz-meta-old"], got.headers["x-amz-meta-new"]) == (None, "2")


@pytest.mark.parametrize(
    "source, headers, error",
    [
        ("{}-none", {}, (404, "NoSuchKey")),
        ("/no-bucket/key", {}, (404, "NoSuchBucket")),
        ("", {}, (400, "InvalidArgument")),
        ("bucket-alone", {}, (400, "InvalidArgument")),
        ("{}?versionId=7", {}, (400, "InvalidArgument")),
        ("{}", {"x-amz-metadata-directive": "MERGE"}, (400, "InvalidArgument")),
        ("{}", {"x-amz-copy-source-range": "bytes=0-1"}, (400, "InvalidArgument")),
        ("{}", {"x-amz-copy-source-if-match": etag_of(b"")}, (412, "PreconditionFailed")),
        (
            "{}",
            {"x-amz-copy-source-if-none-match": etag_of(b"source")},
            (412, "PreconditionFailed"),
        ),
        ("{}", {"if-none-match": "*"}, (412, "PreconditionFailed")),
    ],
)
def test_a_refused_copy_leaves_the_target(wire, path, source, headers, error):
    wire.ok("PUT", path, b"source")
    wire.ok("PUT", f"{path}2", b"target")
    assert copy(wire, source.format(path), f"{path}2", headers).error == error
    assert wire.read(f"{path}2") == b"target"


def test_parts_are_copied_from_ranges(node, wire, path, rng):
    data = rng.randbytes(12 * MIB)
    wire.ok("PUT", path, data)
    stored_bytes = node.status()["stored_bytes"]
    target = f"{path}2"
    upload = wire.create_upload(target)
    parts = []
    for number, (first, end) in enumerate([(6 * MIB + 3, 12 * MIB), (1, 5 * MIB + 1), (70, 90)], 1):
        headers = {"x-amz-copy-source-range": f"bytes={first}-{end - 1}"}
        reply = copy(wire, path, target, headers, {"uploadId": upload, "partNumber": number})
        assert reply.text("ETag") == etag_of(data[first:end])
        parts.append((number, data[first:end]))
    wire.complete(target, upload, parts)
    assert wire.read(target) == b"".join(part for _, part in parts)
    # Only the chunks that three edges cut are new.
    assert node.status()["stored_bytes"] - stored_bytes < 3 * 129 * KIB


@pytest.mark.parametrize(
    "text, status", [("bytes=0-3", 416), ("bytes=1-", 400), ("0-1", 400), ("", 400)]
)
def test_a_bad_source_range_is_refused(wire, path, text, status):
    wire.ok("PUT", path, b"abc")
    query = {"uploadId": wire.create_upload(path), "partNumber": 1}
    assert copy(wire, path, path, {"x-amz-copy-source-range": text}, query).status == status
