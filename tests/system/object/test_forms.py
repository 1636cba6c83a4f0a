"""Uploads by an HTML form."""

import hashlib
import uuid

import boto3
import pytest
from botocore.config import Config
from forms import CLOSING, FORM_TYPE, form_body, part, parts, post, sign_form
from node import ACCESS_KEY, FAST_GC, KIB, MIB, SECRET_KEY, wait_until
from wire import checksum, encode, etag_of

DENIED = (403, "AccessDenied")
INVALID = (400, "InvalidArgument")


@pytest.fixture
def upload(wire, bucket):
    def send(fields=None, conditions=(), headers=None, **file):
        signed = sign_form(wire, bucket, {"key": "key"} | (fields or {}), conditions)
        return post(wire, bucket, form_body(signed, **file), headers)

    return send


@pytest.mark.parametrize("version", ["s3v4", "s3"])
def test_a_form_that_boto3_has_signed(node, wire, bucket, rng, version):
    config = Config(signature_version=version, s3={"addressing_style": "path"})
    keys = {"aws_access_key_id": ACCESS_KEY, "aws_secret_access_key": SECRET_KEY}
    s3 = boto3.client("s3", "us-east-1", endpoint_url=node.url, config=config, **keys)
    fields = s3.generate_presigned_post(bucket, "in/${filename}")["fields"]
    data = rng.randbytes(5 * MIB)
    reply = post(wire, bucket, form_body(fields, data, "C:\\photos\\été 1.jpg"))
    assert (reply.status, reply.headers["etag"]) == (204, etag_of(data))
    assert reply.headers["location"] == f"{node.url}/{bucket}/in%2F%C3%A9t%C3%A9%201.jpg"
    assert wire.read(f"/{bucket}/in/été 1.jpg") == data
    assert post(wire, bucket, form_body(fields | {"key": "out/a"})).error == DENIED
    other = s3.generate_presigned_post(bucket, "out/a")["fields"]
    swapped = fields | {"key": "out/a", "policy": other["policy"]}
    assert post(wire, bucket, form_body(swapped)).error == (403, "SignatureDoesNotMatch")


def test_fields_describe_the_object(wire, bucket, path):
    tag = "<Tag><Key>a&amp;b</Key><Value>c+d =</Value></Tag>"
    kept = {
        "Content-Type": "text/plain",
        "Cache-Control": "no-store",
        "Content-Disposition": "attachment; filename=${filename}",
        "x-amz-meta-empty": "",
        "x-amz-checksum-sha256": checksum("sha256", b"data"),
    }
    others = {
        "key": "key",
        "x-amz-meta-twice": "one",
        "tagging": f"<Tagging><TagSet>{tag}</TagSet></Tagging>",
        "Content-MD5": encode(hashlib.md5(b"data").digest()),
        "x-amz-storage-class": "",
    }
    signed = sign_form(wire, bucket, kept | others, [{"x-amz-meta-twice": "one,two"}])
    before = parts(signed | {"X-Amz-Meta-Twice": "two", "x-ignore-me": "1"})
    after = parts({"x-amz-meta-late": "1", "key": "other"})
    body = before + part("file", "data", "a.txt") + after + CLOSING
    assert post(wire, bucket, body).status == 204
    got = wire.ok("GET", path, headers={"x-amz-checksum-mode": "ENABLED"})
    kept |= {"Content-Disposition": "attachment; filename=a.txt", "x-amz-meta-twice": "one,two"}
    assert {name: got.headers[name] for name in kept} == kept
    assert (got.body, got.headers["x-amz-meta-late"]) == (b"data", None)
    tags = wire.ok("GET", path, query={"tagging": ""})
    assert (tags.text("TagSet/Tag/Key"), tags.text("TagSet/Tag/Value")) == ("a&b", "c+d =")


def test_the_headers_of_the_request_do_not(wire, path, upload):
    headers = {"x-amz-meta-a": "1", "cache-control": "max-age=0", "content-language": "en"}
    headers |= {"x-amz-tagging": "a=b", "x-amz-checksum-crc32": checksum("crc32", b"other")}
    assert upload(headers=headers).status == 204
    got = wire.ok("GET", path).headers
    assert got["content-type"] == "binary/octet-stream"
    assert not any(name in got for name in [*headers, "x-amz-tagging-count"])


def test_a_form_can_lock_its_version(wire):
    bucket = f"b-{uuid.uuid4().hex}"
    wire.ok("PUT", f"/{bucket}", headers={"x-amz-bucket-object-lock-enabled": "true"})
    fields = sign_form(wire, bucket, {"key": "key", "x-amz-object-lock-legal-hold": "ON"})
    version = {"versionId": post(wire, bucket, form_body(fields)).headers["x-amz-version-id"]}
    assert wire.call("DELETE", f"/{bucket}/key", query=version).error == DENIED


@pytest.mark.parametrize(
    "fields, error",
    [
        ({"key": ""}, INVALID),
        ({"key": b"\xff"}, INVALID),
        ({"key": "k" * 1025}, (400, "KeyTooLongError")),
        ({"KEY": "other"}, INVALID),
        ({"bucket": "other"}, DENIED),
        ({"x-amz-meta-a": "1\r\nSet-Cookie: a=b"}, INVALID),
        ({"x-amz-meta-a b": "1"}, (400, "BadRequest")),
        ({"x-amz-meta-a": "x" * 20 * KIB}, (400, "MaxPostPreDataLengthExceededError")),
        ({"tagging": "a=b"}, (400, "MalformedXML")),
        ({"acl": "private", "x-amz-acl": "public-read"}, INVALID),
        ({"x-amz-checksum-crc32": checksum("crc32", b"other")}, (400, "BadDigest")),
        ({"x-amz-storage-class": "TAPE"}, (400, "InvalidStorageClass")),
        ({"x-amz-website-redirect-location": "a"}, (400, "InvalidRedirectLocation")),
        ({"x-amz-write-offset-bytes": "1"}, (501, "NotImplemented")),
        ({"If-None-Match": "*"}, (501, "NotImplemented")),
        ({"x-amz-date": "20200101T000000Z"}, INVALID),
        ({"x-amz-algorithm": "other"}, INVALID),
        ({"signature": "also"}, INVALID),
        ({"success_action_redirect": "http://a.test/" + "x" * 4 * KIB}, INVALID),
    ],
)
def test_a_bad_field_is_refused(old, upload, fields, error):
    assert upload(fields).error == error


def test_a_file_name_cannot_swell_the_fields(old, upload):
    reply = upload({"x-ignore-a": "${filename}" * 100}, filename="x" * 1000)
    assert reply.error == (400, "MaxPostPreDataLengthExceededError")


def test_protection_in_a_header_is_refused_not_ignored(old, upload):
    assert upload(headers={"x-amz-server-side-encryption": "AES256"}).error == INVALID


def test_only_a_whole_valid_signature_lets_a_form_in(wire, bucket, old):
    def error(fields):
        return post(wire, bucket, form_body(fields)).error

    key = {"key": "key"}
    signed = sign_form(wire, bucket, key)
    assert error(key) == DENIED
    for name in ["policy", "x-amz-signature", "x-amz-credential", "x-amz-date"]:
        assert error(signed | {name: ""}) == INVALID
    assert error(key | {"policy": signed["policy"]}) == INVALID
    assert error(signed | {"acl": "private"}) == DENIED
    assert error(sign_form(wire, "other", key)) == DENIED
    assert error(sign_form(wire, bucket, key, expiration="2020-01-01T00:00:00Z")) == DENIED
    assert error(sign_form(wire.but(secret_key="x"), bucket, key)) == (403, "SignatureDoesNotMatch")
    assert error(sign_form(wire.but(access_key="x"), bucket, key)) == (403, "InvalidAccessKeyId")
    assert wire.call("POST", f"/{bucket}", form_body(signed), headers=FORM_TYPE).error == INVALID
    assert wire.call("POST", f"/{bucket}", form_body(key), headers=FORM_TYPE).error == DENIED


def test_a_form_has_only_the_rights_of_its_signer(node, wire, bucket, old):
    name = f"u{uuid.uuid4().hex[:16]}"
    keys = ["--access-key", name, "--secret-key", f"secret-of-{name}"]
    assert node.admin("user", "create", name, "--can-create-buckets", *keys).returncode == 0
    user = wire.but(access_key=name, secret_key=f"secret-of-{name}")
    assert post(wire, bucket, form_body(sign_form(user, bucket, {"key": "key"}))).error == DENIED
    user.ok("PUT", f"/{name}")
    assert post(wire, name, form_body(sign_form(user, name, {"key": "key"}))).status == 204
    assert user.read(f"/{name}/key") == b"data"


def test_the_size_of_the_file_is_held_to_the_policy(wire, path, upload):
    sizes = [["content-length-range", 2, 4]]
    assert upload(conditions=sizes, data=b"12").status == 204
    assert upload(conditions=sizes, data=b"1234").status == 204
    assert upload(conditions=sizes, data=b"1").error == (400, "EntityTooSmall")
    assert upload(conditions=sizes, data=b"12345").error == (400, "EntityTooLarge")
    assert wire.read(path) == b"1234"
    assert upload(conditions=[["content-length-range", 0, 0]], data=b"").status == 204
    assert wire.read(path) == b""


def test_the_status_is_the_one_asked_for(node, bucket, upload):
    for asked, given in [("200", 200), ("204", 204), ("404", 204)]:
        reply = upload({"success_action_status": asked})
        assert (reply.status, reply.body) == (given, b"")
    reply = upload({"success_action_status": "201", "key": "<a>"})
    texts = [reply.text(name) for name in ["Location", "Bucket", "Key", "ETag"]]
    assert reply.status == 201
    assert texts == [f"{node.url}/{bucket}/%3Ca%3E", bucket, "<a>", etag_of(b"data")]
    assert upload({"success_action_status": "201", "key": "a\x01"}).texts("Key") == []


@pytest.mark.parametrize(
    "url, location",
    [
        ("http://a.test/done", "http://a.test/done?{}"),
        ("https://a.test/é 1?a=%20#top", "https://a.test/%C3%A9%201?a=%20&{}#top"),
        ("http://a.test/\r\nSet-Cookie: a=b", None),
        ("javascript://a", None),
    ],
)
def test_a_redirect_names_the_object(bucket, upload, url, location):
    reply = upload({"success_action_redirect": url, "key": "a&b\r\nc"})
    query = f"bucket={bucket}&key=a%26b%0D%0Ac&etag=%22{hashlib.md5(b'data').hexdigest()}%22"
    assert (reply.status, reply.headers["set-cookie"]) == (303 if location else 204, None)
    assert not location or reply.headers["location"] == location.format(query)


def test_a_form_of_unknown_length_to_a_virtual_host(wire, bucket, path):
    body = form_body(sign_form(wire, bucket, {"key": "key"}))
    pieces = (body[start : start + 7] for start in range(0, len(body), 7))
    reply = wire.send("POST", "/", FORM_TYPE | {"host": f"{bucket}.s3.test"}, pieces)
    assert (reply.status, reply.headers["location"]) == (204, f"http://{bucket}.s3.test/key")
    assert wire.read(path) == b"data"


def test_an_unfinished_form_leaves_nothing(new_node, rng):
    node = new_node(*FAST_GC).start()
    wire = node.wire
    wire.ok("PUT", "/forms")
    body = form_body(sign_form(wire, "forms", {"key": "key"}), rng.randbytes(5 * MIB))
    assert post(wire, "forms", body[: -len(CLOSING)]).error == (400, "MalformedPOSTRequest")
    two_files = body[: -len(CLOSING)] + part("file", "second") + CLOSING
    assert post(wire, "forms", two_files).error == INVALID
    wait_until(node.is_drained, "the refused files are collected")
    connection = wire.connect()
    connection.request("POST", "/forms", body[:-20], FORM_TYPE | {"content-length": len(body)})
    wait_until(lambda: node.status()["chunks"], "the file is being stored")
    connection.close()
    assert wire.call("GET", "/forms/key").error == (404, "NoSuchKey")
    wire.ok("DELETE", "/forms")
    node.assert_ends_empty()
