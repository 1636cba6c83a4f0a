import pytest
from node import KIB, MIB
from wire import (
    DIGESTS,
    SIGNED_CHUNKS,
    SIGNED_TRAILER,
    UNSIGNED,
    UNSIGNED_TRAILER,
    checksum,
    sha256_hex,
)


@pytest.mark.parametrize(
    "change, error",
    [
        ({"secret_key": "another secret"}, (403, "SignatureDoesNotMatch")),
        ({"access_key": "stranger"}, (403, "InvalidAccessKeyId")),
        ({"skew": -20 * 60}, (403, "RequestTimeTooSkewed")),
        ({"skew": 20 * 60}, (403, "RequestTimeTooSkewed")),
        ({"service": "talus"}, (400, "AuthorizationHeaderMalformed")),
    ],
)
def test_a_bad_signature_is_refused(wire, old, change, error):
    for method in ["GET", "PUT", "DELETE"]:
        assert wire.but(**change).call(method, old).error == error


@pytest.mark.parametrize("change", [{"region": "mars-1"}, {"region": ""}, {"skew": 10 * 60}])
def test_any_region_and_a_small_skew_are_accepted(wire, old, change):
    assert wire.but(**change).read(old) == b"old"


def test_a_private_bucket_is_closed_to_anonymous(wire, bucket, old):
    upload = wire.create_upload(old)
    for method, target, queries in [
        ("GET", "/", [""]),
        ("GET", f"/{bucket}", ["", "location", "versioning", "list-type=2", "uploads", "acl"]),
        ("HEAD", f"/{bucket}", [""]),
        ("PUT", f"/{bucket}", ["", "versioning", "tagging", "acl"]),
        ("POST", f"/{bucket}", ["delete"]),
        ("DELETE", f"/{bucket}", ["", "tagging"]),
        ("GET", old, ["", "tagging", "acl", f"uploadId={upload}"]),
        ("HEAD", old, [""]),
        ("PUT", old, ["", "tagging", "acl", f"uploadId={upload}&partNumber=1"]),
        ("POST", old, ["uploads", f"uploadId={upload}"]),
        ("DELETE", old, ["", "tagging", f"uploadId={upload}"]),
    ]:
        for query in queries:
            assert wire.send(method, f"{target}?{query}").status == 403


@pytest.mark.parametrize(
    "header, error",
    [
        ("", (403, "AccessDenied")),
        ("Bearer abc", (400, "InvalidArgument")),
        ("AWS", (400, "InvalidArgument")),
        ("AWS key", (400, "InvalidArgument")),
        ("AWS key:", (400, "InvalidArgument")),
        ("AWS key:c2ln", (403, "AccessDenied")),
        ("AWS4-HMAC-SHA256", (400, "AuthorizationHeaderMalformed")),
        ("AWS4-HMAC-SHA256 Signature=0", (400, "AuthorizationHeaderMalformed")),
        ("AWS4-ECDSA-P256-SHA256 Signature=0", (400, "InvalidRequest")),
    ],
)
def test_a_garbled_header_is_not_taken_for_none(wire, header, error):
    """An anonymous request would get a 404."""
    assert wire.send("GET", "/no-such-bucket", {"authorization": header}).error == error


@pytest.mark.parametrize(
    "query, error",
    [
        ("X-Amz-Signature=0", (400, "AuthorizationQueryParametersError")),
        ("X-Amz-Credential=key", (400, "AuthorizationQueryParametersError")),
        ("x-amz-algorithm=AWS4-HMAC-SHA256", (400, "AuthorizationQueryParametersError")),
        ("Signature=c2ln", (403, "AccessDenied")),
        ("AWSAccessKeyId=key&Expires=99999999999", (403, "AccessDenied")),
        ("Signature=c2ln&X-Amz-Signature=0", (400, "InvalidArgument")),
        ("X-Amz-Security-Token=token", (403, "AccessDenied")),
        ("response-content-type=text/html", (400, "InvalidRequest")),
        ("Expires=1&v=2", (404, "NoSuchBucket")),
    ],
)
def test_half_a_presigned_url_is_not_taken_for_none(wire, query, error):
    assert wire.send("GET", f"/no-such-bucket/key?{query}").error == error


def test_signed_chunks_need_a_signed_request(wire, old):
    reply = wire.send("PUT", old, {"x-amz-content-sha256": SIGNED_CHUNKS}, b"0\r\n\r\n")
    assert reply.error == (400, "InvalidRequest")


def test_a_session_token_is_refused_unless_it_is_empty(wire, old):
    reply = wire.call("DELETE", old, headers={"x-amz-security-token": "token"})
    assert reply.error == (400, "InvalidToken")
    target = wire.presign("DELETE", old, {"X-Amz-Security-Token": "token"})
    assert wire.send("DELETE", target).error == (400, "InvalidToken")
    assert wire.ok("GET", old, headers={"x-amz-security-token": ""}).body == b"old"


@pytest.mark.parametrize(
    "method, suffix, extra, code",
    [
        ("DELETE", "", {}, "SignatureDoesNotMatch"),
        ("PUT", "2", {}, "SignatureDoesNotMatch"),
        ("PUT", "?x-id=PutObject", {}, "SignatureDoesNotMatch"),
        ("PUT", "", {"host": "elsewhere"}, "SignatureDoesNotMatch"),
        ("PUT", "", {"x-amz-meta-a": "changed"}, "SignatureDoesNotMatch"),
        ("PUT", "", {"X-Amz-Meta-A": "a second value"}, "SignatureDoesNotMatch"),
        ("PUT", "", {"x-amz-copy-source": "other/key"}, "AccessDenied"),
    ],
)
def test_a_signed_request_cannot_be_changed(wire, old, method, suffix, extra, code):
    target, headers, _ = wire.sign("PUT", old, headers={"x-amz-meta-a": "1"})
    assert wire.send(method, target + suffix, headers | extra, b"new").error == (403, code)


@pytest.mark.parametrize("size", [3, 3 * MIB])
def test_a_body_must_have_its_signed_hash(wire, old, size):
    reply = wire.call("PUT", old, b"n" * size, payload_hash=sha256_hex(b"other"))
    assert reply.error == (400, "XAmzContentSHA256Mismatch")


def test_an_unknown_payload_form_is_refused(wire, old):
    reply = wire.call("PUT", old, b"new", payload_hash="STREAMING-AWS4-ECDSA-P256-SHA256-PAYLOAD")
    assert reply.error == (400, "InvalidArgument")


def test_boto3_presigns_a_put_and_a_get(s3, node, wire, bucket):
    def target(operation):
        url = s3.generate_presigned_url(operation, {"Bucket": bucket, "Key": "a b+\u00e9"})
        return url.removeprefix(node.url)

    assert wire.send("PUT", target("put_object"), body=b"shared").status == 200
    assert wire.send("GET", target("get_object")).body == b"shared"
    assert wire.send("DELETE", target("get_object")).error == (403, "SignatureDoesNotMatch")


@pytest.mark.parametrize(
    "skew, expires, error",
    [
        (-120, 60, (403, "AccessDenied")),
        (3600, 7200, (403, "AccessDenied")),
        (0, 7 * 24 * 3600 + 1, (400, "AuthorizationQueryParametersError")),
        (0, -1, (400, "AuthorizationQueryParametersError")),
    ],
)
def test_a_presigned_url_has_its_time(wire, old, skew, expires, error):
    assert (
        wire.send("DELETE", wire.but(skew=skew).presign("DELETE", old, None, expires)).error
        == error
    )


def test_a_presigned_url_lasts_for_days(wire, old):
    target = wire.but(skew=-6 * 24 * 3600).presign("GET", old, expires=7 * 24 * 3600)
    assert wire.send("GET", target).body == b"old"


def test_a_presigned_put_cannot_be_made_a_copy(wire, old):
    reply = wire.send("PUT", wire.presign("PUT", f"{old}2"), {"x-amz-copy-source": old})
    assert reply.error == (403, "AccessDenied")


def test_headers_in_a_presigned_query_take_effect(wire, path):
    query = {"x-amz-meta-from": "query", "x-amz-checksum-crc32": "AAAAAA=="}
    assert wire.send("PUT", wire.presign("PUT", path, query), body=b"x").status == 200
    assert wire.ok("HEAD", path).headers["x-amz-meta-from"] == "query"
    for name, value, status in [
        ("x-amz-write-offset-bytes", "1", 501),
        ("x-amz-checksum-sha1", checksum("sha1", b"other"), 400),
        ("x-amz-meta-a", "1\r\nSet-Cookie: b", 400),
    ]:
        assert (
            wire.send("PUT", wire.presign("PUT", path, {name: value}), body=b"y").status == status
        )
    assert wire.read(path) == b"x"


def test_a_presigned_content_type_beats_the_senders(wire, path):
    target = wire.presign("PUT", path, {"Content-Type": "a/b", "Cache-Control": "no-cache"})
    sent = {"content-type": "c/d", "x-amz-content-sha256": sha256_hex(b"x")}
    assert wire.send("PUT", target, sent, b"y").error == (400, "XAmzContentSHA256Mismatch")
    assert wire.send("PUT", target, sent, b"x").status == 200
    headers = wire.ok("HEAD", path).headers
    assert (headers["content-type"], headers["cache-control"]) == ("a/b", "no-cache")


def test_a_presigned_part_may_carry_the_checksum_of_no_bytes(wire, path):
    query = {"x-amz-checksum-crc32": "AAAAAA==", "x-amz-sdk-checksum-algorithm": "CRC32"}
    upload = wire.create_upload(path, {"x-amz-checksum-algorithm": "SHA256"})
    target = wire.presign("PUT", path, query | {"uploadId": upload, "partNumber": 1})
    headers = wire.send("PUT", target, body=b"x").headers
    assert headers["x-amz-checksum-sha256"] == checksum("sha256", b"x")


def put_chunked(wire, path, data, form, algorithm="crc32", spoil=bytes, headers=None):
    own = {"content-encoding": "aws-chunked", "x-amz-decoded-content-length": str(len(data))}
    trailer = None
    if form != SIGNED_CHUNKS:
        own["x-amz-trailer"] = f"x-amz-checksum-{algorithm}"
        trailer = f"x-amz-checksum-{algorithm}:{checksum(algorithm, data)}"
    target, headers, signer = wire.sign("PUT", path, None, own | (headers or {}), form)
    return wire.send("PUT", target, headers, spoil(signer.frame(data, 64 * KIB, form, trailer)))


@pytest.mark.parametrize("form", [SIGNED_CHUNKS, SIGNED_TRAILER, UNSIGNED_TRAILER])
@pytest.mark.parametrize("size", [0, 64 * KIB, 3 * MIB + 1])
@pytest.mark.parametrize("transfer", [bytes, lambda body: iter([body[:5], body[5:]])])
def test_chunk_framing_is_not_stored(wire, path, rng, form, size, transfer):
    data = rng.randbytes(size)
    assert put_chunked(wire, path, data, form, spoil=transfer).status == 200
    got = wire.ok("GET", path)
    assert (got.body, got.headers["content-encoding"]) == (data, None)


@pytest.mark.parametrize("algorithm", DIGESTS)
def test_any_checksum_can_be_a_trailer(wire, path, algorithm):
    name = f"x-amz-checksum-{algorithm}"
    headers = {"content-encoding": "aws-chunked,gzip"}
    assert (
        put_chunked(wire, path, b"data", SIGNED_TRAILER, algorithm, headers=headers).status == 200
    )
    got = wire.ok("GET", path, headers={"x-amz-checksum-mode": "ENABLED"}).headers
    assert (got[name], got["content-encoding"]) == (checksum(algorithm, b"data"), "gzip")


DATA = b"d" * (3 * MIB) + b"tail"
CRC = checksum("crc32", DATA).encode()


def cut_at(marker):
    return lambda body: body[: body.rindex(marker)]


def swap(old_text, new_text):
    return lambda body: body.replace(old_text, new_text)


@pytest.mark.parametrize(
    "form, spoil, error",
    [
        (SIGNED_CHUNKS, swap(b"tail", b"TAIL"), (403, "SignatureDoesNotMatch")),
        (SIGNED_CHUNKS, swap(b";chunk-signature=", b";other="), (403, "SignatureDoesNotMatch")),
        (SIGNED_CHUNKS, cut_at(b"0;chunk-signature"), (400, "IncompleteBody")),
        (SIGNED_CHUNKS, lambda body: body + b"more\r\n", (400, "MalformedTrailerError")),
        (SIGNED_TRAILER, swap(CRC, b"AAAAAA=="), (403, "SignatureDoesNotMatch")),
        (SIGNED_TRAILER, cut_at(b"x-amz-trailer-signature"), (403, "SignatureDoesNotMatch")),
        (UNSIGNED_TRAILER, swap(b"tail", b"TAIL"), (400, "BadDigest")),
        (UNSIGNED_TRAILER, swap(b"tail", b"tails"), (400, "IncompleteBody")),
        (UNSIGNED_TRAILER, swap(b"\r\n4\r\n", b"\r\n-4\r\n"), (400, "IncompleteBody")),
        (UNSIGNED_TRAILER, swap(b"4\r\ntail\r\n", b""), (400, "IncompleteBody")),
        (UNSIGNED_TRAILER, swap(b"4\r\ntail", b"5\r\ntails"), (400, "IncompleteBody")),
        (UNSIGNED_TRAILER, cut_at(b"x-amz-checksum"), (400, "MalformedTrailerError")),
        (UNSIGNED_TRAILER, swap(b"crc32:", b"crc32c:"), (400, "MalformedTrailerError")),
        (UNSIGNED_TRAILER, lambda _: DATA, (400, "IncompleteBody")),
    ],
)
def test_a_spoilt_chunked_body_stores_nothing(wire, old, form, spoil, error):
    assert put_chunked(wire, old, DATA, form, spoil=spoil).error == error


def test_framing_that_is_not_declared_is_not_taken_for_data(wire, old):
    headers = {"content-encoding": "aws-chunked", "x-amz-decoded-content-length": "3"}
    reply = wire.call("PUT", old, b"3\r\nnew\r\n0\r\n\r\n", None, headers, UNSIGNED)
    assert reply.error == (400, "IncompleteBody")
