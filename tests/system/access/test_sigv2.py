import hashlib
import hmac
import json
import time
from email.header import decode_header
from email.utils import formatdate
from urllib.parse import quote, urlencode, urlsplit

import boto3
import pytest
from access import DENIED, Caller, statement
from botocore.config import Config
from botocore.exceptions import ClientError
from forms import form_body, post
from node import ACCESS_KEY, SECRET_KEY
from wire import SIGNED_CHUNKS, encode

KEY = "a b+\u00e9/~?&=%"
MISMATCH = (403, "SignatureDoesNotMatch")


def client(url, keys=(ACCESS_KEY, SECRET_KEY), style="path", version=None):
    """Unless it is given a version, it presigns with version 2."""
    config = Config(
        signature_version=version,
        s3={"addressing_style": style},
        retries={"total_max_attempts": 1},
    )
    named = {"aws_access_key_id": keys[0], "aws_secret_access_key": keys[1]}
    return boto3.client("s3", "us-east-1", endpoint_url=url, config=config, **named)


def presign(s3, operation, expires=600, **parameters):
    url = urlsplit(s3.generate_presigned_url(operation, parameters, expires))
    assert "AWSAccessKeyId=" in url.query
    return f"{url.path}?{url.query}"


def signature(*lines):
    return encode(hmac.digest(SECRET_KEY.encode(), "\n".join(lines).encode(), "sha1"))


def authorization(*lines):
    return {"authorization": f"AWS {ACCESS_KEY}:{signature(*lines)}"}


def credentials(method, resource, expires="99999999999"):
    signed = signature(method, "", "", expires, resource)
    return urlencode({"AWSAccessKeyId": ACCESS_KEY, "Expires": expires, "Signature": signed})


@pytest.fixture(scope="module")
def presigner(node):
    return client(node.url)


def test_boto3_signs_its_headers(node, bucket):
    s3 = client(node.url, version="s3")
    name = {"Bucket": bucket, "Key": KEY}
    s3.put_object(**name, Body=b"data", ContentType="a/b", Metadata={"b": "x  y", "a": "1"})
    s3.copy_object(Bucket=bucket, Key="copy", CopySource=name)
    got = s3.get_object(Bucket=bucket, Key="copy", ResponseContentLanguage="a b&c")
    assert (got["Body"].read(), got["Metadata"]) == (b"data", {"a": "1", "b": "x  y"})
    assert (got["ContentType"], got["ContentLanguage"]) == ("a/b", "a b&c")
    listed = s3.list_objects(Bucket=bucket, Prefix="a")["Contents"]
    assert [entry["Key"] for entry in listed] == [KEY]
    assert bucket in [entry["Name"] for entry in s3.list_buckets()["Buckets"]]


def test_boto3_presigns_by_default(presigner, wire, bucket):
    name = {"Bucket": bucket, "Key": KEY}
    md5 = encode(hashlib.md5(b"data").digest())
    extras = {"ContentType": "a/b", "ContentMD5": md5, "Metadata": {"from": "the query"}}
    target = presign(presigner, "put_object", **name, **extras)
    assert wire.send("PUT", target, body=b"other").error == (400, "BadDigest")
    assert wire.send("PUT", target, {"content-type": "c/d"}, b"data").status == 200
    disposition = 'attachment; filename="a&b.txt"'
    target = presign(presigner, "get_object", **name, ResponseContentDisposition=disposition)
    got = wire.send("GET", target + "&cache-buster=1")
    assert (got.body, got.headers["content-disposition"]) == (b"data", disposition)
    assert (got.headers["content-type"], got.headers["x-amz-meta-from"]) == ("a/b", "the query")
    assert got.headers["expires"] is None


def test_a_part_is_presigned(presigner, wire, bucket, path):
    upload = wire.create_upload(path)
    part = {"Bucket": bucket, "Key": "key", "UploadId": upload, "PartNumber": 1}
    target = presign(presigner, "upload_part", **part)
    other = target.replace("partNumber=1", "partNumber=2")
    assert wire.send("PUT", other, body=b"x").error == MISMATCH
    assert wire.send("PUT", target, body=b"x").status == 200
    assert wire.complete(path, upload, [(1, b"x")]).status == 200


def test_the_bucket_in_the_host_is_signed(wire, bucket, old):
    target = presign(
        client("http://s3.test", style="virtual"), "get_object", Bucket=bucket, Key="key"
    )
    assert wire.send("GET", target, {"host": f"{bucket}.s3.test"}).body == b"old"
    assert wire.send("GET", target, {"host": "other.s3.test"}).error == MISMATCH
    date = formatdate(usegmt=True)
    headers = {"host": f"{bucket}.s3.test", "date": date}
    headers |= authorization("GET", "", "", date, f"/{bucket}/")
    assert wire.send("GET", "/?list-type=2", headers).texts("KeyCount") == ["1"]


def test_a_link_for_one_prefix_lists_no_other(presigner, wire, bucket, old):
    link = presign(presigner, "list_objects", Bucket=bucket, Prefix="a/")
    assert "prefix=a%2F&" in link
    prefixes = ["prefix=a%2F&", "prefix=&", "", "list-type=2&"]
    targets = [link.replace("prefix=a%2F&", prefix) for prefix in prefixes]
    for listing in [f"/{bucket}?versions", f"/{bucket}?uploads"]:
        targets.append(f"{listing}&{credentials('GET', listing)}")
    for target in targets:
        reply = wire.send("GET", target)
        assert reply.error == DENIED
        assert "AWS4-HMAC-SHA256" in reply.text("Message")


def test_a_link_lists_no_buckets(wire, bucket):
    assert wire.send("GET", f"/?{credentials('GET', '/')}").error == DENIED
    assert wire.send("HEAD", f"/{bucket}?{credentials('HEAD', f'/{bucket}')}").status == 200


@pytest.mark.parametrize(
    "effect, operator",
    [("Deny", "NumericGreaterThan"), ("Allow", "NumericLessThanIfExists")],
)
def test_a_link_or_a_form_of_unknown_age_is_too_old(node, s3, wire, bucket, old, effect, operator):
    ann = Caller(node, "ann")
    limit = statement(effect, "s3:*", "*", {operator: {"s3:signatureAge": 600_000}}, ann.name)
    others = [statement("Allow", "s3:*", who=ann.name)] if effect == "Deny" else []
    s3.put_bucket_policy(Bucket=bucket, Policy=json.dumps({"Statement": [limit, *others]}))
    assert wire.send("GET", ann.wire.presign("GET", old)).body == b"old"
    signer = client(node.url, (ann.wire.access_key, ann.wire.secret_key))
    assert wire.send("GET", presign(signer, "get_object", Bucket=bucket, Key="key")).error == DENIED
    fields = signer.generate_presigned_post(bucket, "key")["fields"]
    assert "AWSAccessKeyId" in fields
    assert post(wire, bucket, form_body(fields)).error == DENIED


def test_a_user_signs_as_itself(node, wire, bucket, old):
    keys = ("sigv2-user-key", "sigv2-user-secret")
    options = ["--access-key", keys[0], "--secret-key", keys[1]]
    assert node.admin("user", "create", "sigv2-user", *options).returncode == 0
    s3 = client(node.url, keys)
    assert client(node.url, keys, version="s3").list_buckets()["Buckets"] == []
    target = presign(s3, "get_object", Bucket=bucket, Key="key")
    assert wire.send("GET", target).error == (403, "AccessDenied")
    stranger = target.replace(keys[0], "stranger")
    assert wire.send("GET", stranger).error == (403, "InvalidAccessKeyId")


@pytest.mark.parametrize(
    "suffix, headers",
    [
        ("&x-amz-acl=public-read", {}),
        ("&X-Amz-Copy-Source=other/key", {}),
        ("&x-amz-checksum-crc32=AAAAAA==", {}),
        ("&Content-Type=text/html", {}),
        ("&Content-Disposition=attachment", {}),
        ("&content-encoding=gzip", {}),
        ("&versionId=null", {}),
        ("", {"x-amz-meta-a": "1"}),
        ("", {"content-type": "text/html"}),
    ],
)
def test_nothing_can_be_added_to_a_url(wire, old, suffix, headers):
    target = f"{old}?{credentials('PUT', old)}{suffix}"
    assert wire.send("PUT", target, headers, b"new").error == MISMATCH


def test_a_signature_for_a_plus_never_reaches_the_key_with_a_space(wire, bucket):
    wire.ok("PUT", f"/{bucket}/a b", b"space")
    path = f"/{bucket}/a+b"
    assert wire.send("GET", f"{path}?{credentials('GET', path)}").error == MISMATCH
    assert wire.send("GET", f"{path}?{credentials('GET', f'/{bucket}/a%20b')}").body == b"space"


def test_metadata_in_a_url_is_utf_8(wire, path):
    signed = signature("PUT", "", "", "99999999999", "x-amz-meta-a:\u00e9", path)
    query = {"AWSAccessKeyId": ACCESS_KEY, "Expires": "99999999999", "Signature": signed}
    target = f"{path}?{urlencode(query | {'x-amz-meta-a': chr(0xE9)})}"
    assert wire.send("PUT", target, body=b"x").status == 200
    ((text, charset),) = decode_header(wire.ok("HEAD", path).headers["x-amz-meta-a"])
    assert text.decode(charset) == "\u00e9"


def test_no_parameter_makes_a_url_another_operation(s3, wire, bucket, old):
    model = s3.meta.service_model
    for name in model.operation_names:
        http = model.operation_model(name).http
        template, _, query = http["requestUri"].partition("?")
        if query and not query.startswith(("list-type", "x-id")):
            path = old if "{Key+}" in template else f"/{bucket}"
            target = f"{path}?{query}&{credentials(http['method'], path)}"
            assert wire.send(http["method"], target).error in [MISMATCH, (501, "NotImplemented")]


def test_a_newer_subresource_works_if_it_is_signed(wire, old):
    reply = wire.send("GET", f"{old}?legal-hold&{credentials('GET', old)}")
    assert "leaves out ?legal-hold" in reply.text("Message")
    headers = {"x-amz-object-attributes": "ObjectSize", "date": formatdate(usegmt=True)}
    lines = [headers["date"], "x-amz-object-attributes:ObjectSize", f"{old}?attributes"]
    reply = wire.send("GET", f"{old}?attributes", headers | authorization("GET", "", "", *lines))
    assert reply.text("ObjectSize") == "3"


def test_a_signed_version_cannot_be_hidden_in_another_value(wire, old):
    query = "response-expires=0&versionId=null"
    signed = credentials("GET", f"{old}?{query}")
    assert wire.send("GET", f"{old}?{query}&{signed}").body == b"old"
    reply = wire.send("GET", f"{old}?{query.replace('&', '%26')}&{signed}")
    assert reply.error == (400, "InvalidArgument")


@pytest.mark.parametrize("expires", ["1000000000", "-1", "soon", "9" * 30])
def test_a_url_needs_a_time_in_the_future(wire, old, expires):
    reply = wire.send("DELETE", f"{old}?{credentials('DELETE', old, expires)}")
    assert reply.error == (403, "AccessDenied")


def test_a_url_cannot_be_prolonged(wire, old):
    query = credentials("DELETE", old, "1000000000").replace("=1000000000", "=9000000000")
    assert wire.send("DELETE", f"{old}?{query}").error == MISMATCH


def test_x_amz_date_counts_and_not_date(wire, old):
    def get(date, amz_date):
        signed = authorization("GET", "", "", "", f"x-amz-date:{amz_date}", old)
        return wire.send("GET", old, {"date": date, "x-amz-date": amz_date} | signed)

    now, long_ago = formatdate(), formatdate(time.time() - 20 * 60)
    assert get(long_ago, now).body == b"old"
    assert get(now, long_ago).error == (403, "RequestTimeTooSkewed")


def test_signed_chunks_need_version_4(wire, old):
    date = formatdate(usegmt=True)
    signed = authorization("PUT", "", "", date, f"x-amz-content-sha256:{SIGNED_CHUNKS}", old)
    headers = {"date": date, "x-amz-content-sha256": SIGNED_CHUNKS} | signed
    assert wire.send("PUT", old, headers, b"0\r\n\r\n").error == (400, "InvalidRequest")


def test_it_can_be_turned_off(new_node):
    node = new_node("--no-sigv2").start()
    reply = node.wire.send("GET", f"/?{credentials('GET', '/')}")
    assert reply.error == (400, "InvalidRequest")
    with pytest.raises(ClientError, match="Please use AWS4-HMAC-SHA256"):
        client(node.url, version="s3").list_buckets()
    node.wire.ok("GET", "/")


def test_an_old_request_cannot_be_replayed_with_its_date_in_the_query(wire, old):
    long_ago = formatdate(time.time() - 20 * 60)
    signed = authorization("GET", "", "", "", f"x-amz-date:{long_ago}", old)
    target = f"{old}?{urlencode({'x-amz-date': long_ago}, quote_via=quote)}"
    reply = wire.send("GET", target, {"x-amz-date": formatdate()} | signed)
    assert reply.error == (403, "RequestTimeTooSkewed")
