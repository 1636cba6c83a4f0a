from xml.sax.saxutils import escape

import pytest
from node import KIB, MIB
from wire import UNSIGNED, etag_of

ODD_KEYS = [
    "a",
    "a/b",
    "a/",
    "/",
    "//",
    "a//b",
    ".",
    "..",
    "../up",
    "a/../b",
    "a+b",
    "a b",
    " a ",
    "%",
    "%2F",
    "100%25",
    "?q=1&r#f",
    "<&>\"'",
    "\u00e9",
    "e\u0301",
    "\U0001f600",
    "a\\b",
    "a\tb",
    "a\r\nb",
    "a\x00b",
    "a\x00",
    "\x7f",
    "|",
    "!s3|obj|head|",
    "\u00e9" * 512,
]
CONTENT_HEADERS = {
    "cache-control": "max-age=60",
    "content-disposition": 'attachment; filename="a b.txt"',
    "content-encoding": "gzip, br",
    "content-language": "de",
    "content-type": "text/plain; charset=utf-8",
    "expires": "Thu, 01 Jan 2032 00:00:00 GMT",
}


@pytest.mark.parametrize(
    "size", [0, 1, KIB, KIB + 1, 128 * KIB, 128 * KIB + 1, 2 * MIB, 5 * MIB + 7]
)
def test_an_object_comes_back_as_it_was_put(s3, bucket, rng, size):
    data = rng.randbytes(size)
    assert s3.put_object(Bucket=bucket, Key="key", Body=data)["ETag"] == etag_of(data)
    got = s3.get_object(Bucket=bucket, Key="key")
    head = s3.head_object(Bucket=bucket, Key="key")
    (listed,) = s3.list_objects_v2(Bucket=bucket)["Contents"]
    assert got["Body"].read() == data
    assert head["ContentLength"] == listed["Size"] == size
    assert got["ETag"] == head["ETag"] == listed["ETag"] == etag_of(data)
    assert head["LastModified"] == listed["LastModified"]


def test_a_body_of_unknown_length_is_stored(wire, path, rng):
    pieces = [rng.randbytes(700 * KIB) for _ in range(5)]
    wire.ok("PUT", path, iter(pieces), payload_hash=UNSIGNED)
    assert wire.read(path) == b"".join(pieces)


def test_every_key_is_its_own_object(s3, bucket):
    for key in ODD_KEYS:
        s3.put_object(Bucket=bucket, Key=key, Body=key.encode())
    for key in ODD_KEYS:
        assert s3.get_object(Bucket=bucket, Key=key)["Body"].read() == key.encode()
    pages = s3.get_paginator("list_objects_v2").paginate(Bucket=bucket, MaxKeys=1)
    assert list(pages.search("Contents[].Key")) == sorted(ODD_KEYS, key=str.encode)


def test_a_key_has_at_most_1024_bytes(wire, bucket):
    assert wire.call("PUT", f"/{bucket}/" + "\u00e9" * 512 + "x").error == (400, "KeyTooLongError")


def test_headers_and_metadata_are_kept(wire, path):
    metadata = {"x-amz-meta-plain": "a  b", "x-amz-meta-empty": "", "x-amz-meta-tab": "a\tb"}
    sent = CONTENT_HEADERS | metadata
    wire.ok("PUT", path, b"x", headers=sent)
    for method in ["GET", "HEAD"]:
        headers = wire.ok(method, path).headers
        assert {name: headers[name].strip() for name in sent} == sent


def test_an_overwrite_drops_the_old_metadata(wire, path):
    wire.ok("PUT", path, b"old", headers=CONTENT_HEADERS | {"x-amz-meta-old": "1"})
    wire.ok("PUT", path, b"new")
    headers = wire.ok("GET", path).headers
    assert headers["content-type"] == "binary/octet-stream"
    assert (headers["x-amz-meta-old"], headers["content-encoding"]) == (None, None)


def test_metadata_has_at_most_2_kib(wire, path):
    wire.ok("PUT", path, b"fits", headers={"x-amz-meta-a": "v" * 2047})
    refused = wire.call("PUT", path, b"not", headers={"x-amz-meta-a": "v" * 2048})
    assert refused.error == (400, "MetadataTooLarge")
    assert wire.read(path) == b"fits"


def test_a_query_overrides_content_headers(wire, path):
    wire.ok("PUT", path, b"x", headers={"content-type": "a/b"})
    query = {f"response-{name}": value for name, value in CONTENT_HEADERS.items()}
    headers = wire.ok("GET", path, query=query).headers
    assert {name: headers.get_all(name) for name in CONTENT_HEADERS} == {
        name: [value] for name, value in CONTENT_HEADERS.items()
    }


def test_an_override_cannot_add_a_header(wire, path):
    wire.ok("PUT", path, b"x")
    reply = wire.call("GET", path, query={"response-content-type": "a\r\nSet-Cookie: b"})
    assert reply.error == (400, "InvalidArgument")
    assert reply.headers["set-cookie"] is None


@pytest.mark.parametrize("size", [100, 3 * MIB])
def test_ranges(wire, path, rng, size):
    data = rng.randbytes(size)
    wire.ok("PUT", path, data)
    cases = {"0-0": (0, 0), "5-": (5, size - 1), "-7": (size - 7, size - 1)}
    cases |= {f"-{size + 1}": (0, size - 1), f"{size - 1}-{size + 9}": (size - 1, size - 1)}
    for _ in range(20):
        first, last = sorted([rng.randrange(size), rng.randrange(size)])
        cases[f"{first}-{last}"] = (first, last)
    for text, (first, last) in cases.items():
        reply = wire.call("GET", path, headers={"range": f"bytes={text}"})
        assert (reply.status, reply.headers["content-range"]) == (
            206,
            f"bytes {first}-{last}/{size}",
        )
        assert reply.body == data[first : last + 1]


@pytest.mark.parametrize("text", ["bytes=3-", "bytes=-0", "bytes=99-100"])
def test_a_range_outside_the_object_is_refused(wire, path, text):
    wire.ok("PUT", path, b"abc")
    assert wire.call("GET", path, headers={"range": text}).error == (416, "InvalidRange")


@pytest.mark.parametrize("text", ["bytes=2-1", "bytes=0-0,2-2", "lines=0-1", "bytes=-", "bytes=1"])
def test_a_range_that_s3_ignores_gives_the_whole_object(wire, path, text):
    wire.ok("PUT", path, b"abc")
    reply = wire.call("GET", path, headers={"range": text})
    assert (reply.status, reply.body) == (200, b"abc")


def test_what_is_missing_is_named(wire, bucket, path):
    assert wire.call("GET", path).error == (404, "NoSuchKey")
    assert wire.call("GET", "/no-bucket/key").error == (404, "NoSuchBucket")
    assert wire.call("PUT", "/no-bucket/key", b"x").error == (404, "NoSuchBucket")
    assert wire.call("DELETE", "/no-bucket/key").error == (404, "NoSuchBucket")


def test_a_delete_succeeds_with_or_without_an_object(wire, path):
    wire.ok("PUT", path, b"x")
    assert [wire.call("DELETE", path).status for _ in range(2)] == [204, 204]
    assert wire.call("HEAD", path).status == 404


def test_without_versioning_an_object_is_the_null_version(wire, path):
    wire.ok("PUT", path, b"x")
    assert wire.call("DELETE", path, query={"versionId": "7"}).error == (400, "InvalidArgument")
    assert wire.ok("GET", path, query={"versionId": "null"}).body == b"x"


def delete_batch(wire, bucket, entries, extra=""):
    objects = "".join(f"<Object>{entry}</Object>" for entry in entries)
    body = f"<Delete>{extra}{objects}</Delete>".encode()
    return wire.call("POST", f"/{bucket}", body, {"delete": ""})


def test_a_batch_deletes_exactly_its_keys(wire, bucket):
    for key in ["a", " a ", "b&<", "c\r"]:
        wire.ok("PUT", f"/{bucket}/{key}", b"x")
    keys = [" a ", "b&<", "b&<", "c\r", "never there"]
    escaped = [escape(key).replace("\r", "&#13;") for key in keys]
    reply = delete_batch(wire, bucket, [f"<Key>{key}</Key>" for key in escaped])
    assert reply.texts("Deleted/Key") == keys
    assert wire.ok("GET", f"/{bucket}").texts("Contents/Key") == ["a"]


def test_a_quiet_batch_reports_only_what_it_kept(wire, bucket):
    for key in "abcd":
        wire.ok("PUT", f"/{bucket}/{key}", b"x")
    entries = [
        f"<Key>a</Key><ETag>{etag_of(b'x')}</ETag>",
        f"<Key>b</Key><ETag>{etag_of(b'y')}</ETag>",
        "<Key>c</Key><VersionId>7</VersionId>",
        "<Key>d</Key><ETag></ETag>",
    ]
    reply = delete_batch(wire, bucket, entries, "<Quiet>true</Quiet>")
    assert reply.texts("Deleted") == []
    assert reply.texts("Error/Code") == [
        "PreconditionFailed",
        "InvalidArgument",
        "PreconditionFailed",
    ]
    assert wire.ok("GET", f"/{bucket}").texts("Contents/Key") == ["b", "c", "d"]


def test_a_batch_has_at_most_1000_keys(wire, bucket, path):
    wire.ok("PUT", path, b"x")
    entries = ["<Key>key</Key>"] + [f"<Key>{number}</Key>" for number in range(1000)]
    assert delete_batch(wire, bucket, entries).error == (400, "MalformedXML")
    assert wire.read(path) == b"x"
    assert len(delete_batch(wire, bucket, entries[:1000]).texts("Deleted")) == 1000
    assert wire.call("HEAD", path).status == 404
