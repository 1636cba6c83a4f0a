"""The elements that AWS adds to its errors."""

from xml.etree import ElementTree

import pytest
from node import KIB
from wire import etag_of, reply_on

COMMON = {"Code", "Message", "Resource", "RequestId", "HostId"}


def particulars(reply, code):
    assert reply.headers["content-type"] == "application/xml"
    elements = {node.tag: node.text for node in ElementTree.fromstring(reply.body)}
    assert COMMON <= set(elements)
    assert (elements["Code"], elements["RequestId"]) == (code, reply.headers["x-amz-request-id"])
    return {name: text for name, text in elements.items() if name not in COMMON}


@pytest.mark.parametrize("data", [b"", b"abcd"])
def test_a_range_outside_the_object_is_told_its_size(wire, path, data):
    wire.ok("PUT", path, data)
    wanted = f"bytes={len(data)}-8388607"
    reply = wire.call("GET", path, headers={"range": wanted})
    size = str(len(data))
    expected = {"RangeRequested": wanted, "ActualObjectSize": size}
    assert particulars(reply, "InvalidRange") == expected
    for answer in (reply, wire.call("HEAD", path, headers={"range": wanted})):
        assert (answer.status, answer.headers["content-range"]) == (416, f"bytes */{size}")


def test_a_stranger_is_not_told_the_size(wire, old):
    reply = wire.send("GET", old, {"range": "bytes=9-"})
    assert (particulars(reply, "AccessDenied"), reply.headers["content-range"]) == ({}, None)


def test_a_part_beyond_the_last_is_told_their_number(wire, path):
    wire.put_in_parts(path, [bytes(5 * KIB * KIB), b"end"])
    reply = wire.call("GET", path, query={"partNumber": 3})
    wanted = {"PartNumberRequested": "3", "ActualPartCount": "2"}
    assert particulars(reply, "InvalidPartNumber") == wanted


def test_a_404_names_what_is_missing(wire, bucket, path):
    def copy(source, target=path):
        return wire.call("PUT", target, headers={"x-amz-copy-source": source})

    version = wire.call("GET", path, query={"versionId": "null"})
    upload = wire.call("GET", path, query={"uploadId": "gone"})
    cors = wire.call("GET", f"/{bucket}", query={"cors": ""})
    for reply, code, wanted in [
        (wire.call("GET", f"/{bucket}/<a&é>"), "NoSuchKey", {"Key": "<a&é>"}),
        (wire.call("GET", f"/{bucket}/bell\a"), "NoSuchKey", {}),
        (wire.call("GET", "/nowhere/key"), "NoSuchBucket", {"BucketName": "nowhere"}),
        (copy(f"/{bucket}/a+b"), "NoSuchKey", {"Key": "a b"}),
        (copy("nowhere/key"), "NoSuchBucket", {"BucketName": "nowhere"}),
        (copy(path, "/nowhere/key"), "NoSuchBucket", {"BucketName": "nowhere"}),
        (version, "NoSuchVersion", {"Key": "key", "VersionId": "null"}),
        (upload, "NoSuchUpload", {"UploadId": "gone"}),
        (cors, "NoSuchCORSConfiguration", {"BucketName": bucket}),
    ]:
        assert particulars(reply, code) == wanted


def test_a_412_names_its_condition_where_that_is_certain(wire, old):
    other = etag_of(b"other")
    of_source = {"x-amz-copy-source": old, "x-amz-copy-source-if-match": other}
    for method, path, headers, condition in [
        ("GET", old, {"if-match": other, "if-none-match": other}, "If-Match"),
        ("PUT", old, {"if-none-match": "*"}, "If-None-Match"),
        ("DELETE", old, {"if-match": other}, "If-Match"),
        ("PUT", f"{old}-copy", of_source, "x-amz-copy-source-If-Match"),
        ("PUT", old, {"if-match": "*", "if-none-match": "*"}, None),
    ]:
        reply = wire.call(method, path, b"", headers=headers)
        assert particulars(reply, "PreconditionFailed").get("Condition") == condition


def test_a_bad_signature_names_the_key_and_a_bad_clock_the_time(wire):
    reply = wire.but(access_key="NOBODY").call("GET", "/")
    assert particulars(reply, "InvalidAccessKeyId") == {"AWSAccessKeyId": "NOBODY"}
    target, headers, signer = wire.but(secret_key="wrong").sign("GET", "/")
    wanted = {"AWSAccessKeyId": wire.access_key, "SignatureProvided": signer.last}
    assert particulars(wire.send("GET", target, headers), "SignatureDoesNotMatch") == wanted
    target, headers, signer = wire.but(skew=-3600).sign("GET", "/")
    times = particulars(wire.send("GET", target, headers), "RequestTimeTooSkewed")
    assert (times["RequestTime"], times["MaxAllowedSkewMilliseconds"]) == (signer.date, "900000")
    assert times["ServerTime"].replace("-", "").replace(":", "") > signer.date


def test_a_limit_is_stated(wire, bucket, path):
    reply = wire.call("PUT", f"/{bucket}/{'k' * 1025}", b"")
    assert particulars(reply, "KeyTooLongError") == {"Size": "1025", "MaxSizeAllowed": "1024"}
    with wire.begin("PUT", path, headers={"content-length": str(6 << 30)}) as connection:
        wanted = {"ProposedSize": str(6 << 30), "MaxSizeAllowed": str(5 << 30)}
        assert particulars(reply_on(connection), "EntityTooLarge") == wanted


def test_a_conflict_and_a_wrong_method_name_their_subject(wire, bucket, old):
    refused = wire.call("DELETE", f"/{bucket}")
    assert particulars(refused, "BucketNotEmpty") == {"BucketName": bucket}
    wanted = {"Method": "POST", "ResourceType": "OBJECT"}
    assert particulars(wire.call("POST", old, b""), "MethodNotAllowed") == wanted


@pytest.mark.parametrize("size", [48 * KIB, 64 * KIB])
def test_an_oversized_head_gets_xml(wire, old, size):
    reply = wire.call("PUT", old, b"new", headers={"x-other": "x" * size})
    assert (reply.status, particulars(reply, "RequestHeaderSectionTooLarge")) == (431, {})
    reply = wire.call("PUT", old, b"new", {"x-other": "x" * size})
    assert (reply.status, particulars(reply, "RequestURITooLong")) == (414, {})


def test_a_head_within_the_limit_is_served(wire, old):
    assert wire.ok("GET", old, headers={"x-other": "x" * (47 * KIB)}).body == b"old"
