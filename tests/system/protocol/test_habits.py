"""What programs that were written for AWS take for granted."""

import json
import time
from urllib.parse import quote

import pytest
from wire import etag_of

LABEL = {"x-purpose": "SnapshotData", "X-Trace": "1"}


def keys_in(wire, bucket):
    return wire.ok("GET", f"/{bucket}", query={"list-type": 2}).texts("Contents/Key")


def test_custom_parameters_are_ignored(wire, bucket, path):
    wire.ok("PUT", path, b"state", LABEL)
    assert wire.ok("GET", path, query=LABEL).body == b"state"
    listing = wire.ok("GET", f"/{bucket}", query={"list-type": 2} | LABEL)
    assert listing.texts("Contents/Key") == ["key"]
    upload = wire.ok("POST", path, query={"uploads": ""} | LABEL).text("UploadId")
    wire.ok("PUT", path, b"part", {"uploadId": upload, "partNumber": 1} | LABEL)
    wire.ok("DELETE", path, query={"uploadId": upload} | LABEL)
    batch = b"<Delete><Object><Key>key</Key></Object></Delete>"
    wire.ok("POST", f"/{bucket}", batch, {"delete": ""} | LABEL)
    assert keys_in(wire, bucket) == []


def test_a_custom_parameter_may_repeat_and_is_signed(wire, path):
    wire.ok("PUT", path, b"public", headers={"x-amz-acl": "public-read"})
    assert wire.send("GET", f"{path}?x-via=a&x-via=b").body == b"public"
    assert wire.send("GET", f"{path}?x-amz-acl=a&x-amz-acl=b").status == 400
    link = wire.presign("PUT", path, {"x-via": "a"})
    assert wire.send("PUT", link.replace("x-via=a", "x-via=b"), body=b"").status == 403


def test_a_plus_in_a_path_is_a_space(wire, bucket):
    wire.ok("PUT", f"/{bucket}/a b", b"space")
    wire.ok("PUT", f"/{bucket}/a+b", b"plus")
    assert keys_in(wire, bucket) == ["a b", "a+b"]
    assert wire.read(f"/{bucket}/a+b") == b"plus"
    link = wire.presign("GET", f"/{bucket}/a b")
    assert wire.send("GET", link.replace("a%20b", "a+b")).body == b"space"


def test_a_signature_for_a_plus_never_reaches_the_key_with_a_space(wire, bucket, monkeypatch):
    wire.ok("PUT", f"/{bucket}/a b", b"space")
    link = wire.presign("DELETE", f"/{bucket}/a+b")
    replies = [wire.send("DELETE", link.replace("%2B", "+"))]
    # This client neither sends nor signs the plus escaped.
    monkeypatch.setattr("wire.quote", lambda text, safe="/+": quote(text, safe))
    replies.append(wire.call("DELETE", f"/{bucket}/a+b"))
    for reply in replies:
        assert reply.error == (403, "SignatureDoesNotMatch")
        assert "%2B" in reply.text("Message")
    assert wire.read(f"/{bucket}/a b") == b"space"


@pytest.mark.parametrize("source, body", [("a+b", b"space"), ("a%2Bb", b"plus")])
def test_a_plus_in_a_copy_source_is_a_space(wire, bucket, path, source, body):
    wire.ok("PUT", f"/{bucket}/a b", b"space")
    wire.ok("PUT", f"/{bucket}/a+b", b"plus")
    headers = {"x-amz-copy-source": f"{bucket}/{source}"}
    wire.ok("PUT", path, headers=headers)
    assert wire.read(path) == body
    part = wire.put_part(path, wire.create_upload(path), 1, None, headers)
    assert part.text("ETag") == etag_of(body)


def test_a_policy_sees_the_copy_source_that_is_read(wire, bucket, path):
    everything = {"Principal": "*", "Action": "s3:*", "Resource": f"arn:aws:s3:::{bucket}/*"}
    secret = {"StringEquals": {"s3:x-amz-copy-source": f"{bucket}/top secret"}}
    statements = [
        everything | {"Effect": "Allow"},
        everything | {"Effect": "Deny", "Action": "s3:PutObject", "Condition": secret},
    ]
    policy = json.dumps({"Version": "2012-10-17", "Statement": statements})
    wire.ok("PUT", f"/{bucket}", policy.encode(), {"policy": ""})
    for key, status in {"top secret": 403, "no secret": 200}.items():
        wire.ok("PUT", f"/{bucket}/{key}", b"text")
        source = {"x-amz-copy-source": f"{bucket}/{key.replace(' ', '+')}"}
        assert wire.send("PUT", path, source).status == status


def test_a_suffix_of_an_empty_object_is_all_of_it(wire, path):
    wire.ok("PUT", path, b"")
    for method in ("GET", "HEAD"):
        reply = wire.call(method, path, headers={"range": "bytes=-16"})
        assert (reply.status, reply.body, reply.headers["content-range"]) == (200, b"", None)
    for outside in ("bytes=0-", "bytes=0-15", "bytes=-0"):
        assert wire.call("GET", path, headers={"range": outside}).status == 416


@pytest.mark.parametrize("versioning", [None, "Enabled"])
@pytest.mark.parametrize("etag", ["*", etag_of(b"gone")])
def test_a_delete_with_if_match_needs_an_object(wire, bucket, path, etag, versioning):
    if versioning:
        text = f"<VersioningConfiguration><Status>{versioning}</Status></VersioningConfiguration>"
        wire.ok("PUT", f"/{bucket}", text.encode(), {"versioning": ""})
    assert wire.call("DELETE", path, headers={"if-match": etag}).error == (404, "NoSuchKey")
    batch = f"<Delete><Object><Key>key</Key><ETag>{etag}</ETag></Object></Delete>"
    reply = wire.ok("POST", f"/{bucket}", batch.encode(), {"delete": ""})
    assert reply.texts("Error/Code") == ["NoSuchKey"]
    assert wire.ok("GET", f"/{bucket}", query={"versions": ""}).texts("DeleteMarker") == []
    assert wire.call("DELETE", path, headers={"x-amz-if-match-size": "4"}).status == 204


@pytest.mark.parametrize("root", ["CompletedMultipartUpload", "MultipartUpload"])
def test_an_upload_completes_under_the_roots_that_sdks_have_sent(wire, path, root):
    upload = wire.create_upload(path)
    etag = wire.put_part(path, upload, 1, b"part").headers["etag"]
    text = f"<{root}><Part><ETag>{etag}</ETag><PartNumber>1</PartNumber></Part></{root}>"
    wire.ok("POST", path, text.encode(), {"uploadId": upload})
    assert wire.read(path) == b"part"


@pytest.fixture
def locked(wire, bucket):
    """The path of an object in a bucket with object lock."""
    wire.ok("PUT", f"/{bucket}-l", headers={"x-amz-bucket-object-lock-enabled": "true"})
    wire.ok("PUT", f"/{bucket}-l/key", b"text")
    return f"/{bucket}-l/key"


def test_settings_are_taken_under_the_roots_that_sdks_have_sent(wire, bucket, locked):
    until = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 3600))
    rule = "<Rule><Filter/><Status>Enabled</Status><Expiration><Days>7</Days></Expiration></Rule>"
    retention = f"<Mode>GOVERNANCE</Mode><RetainUntilDate>{until}</RetainUntilDate>"
    for target, name, root, content, element, value in [
        (f"/{bucket}", "lifecycle", "BucketLifecycleConfiguration", rule, "Rule/Status", "Enabled"),
        (locked, "legal-hold", "ObjectLockLegalHold", "<Status>ON</Status>", "Status", "ON"),
        (locked, "retention", "ObjectLockRetention", retention, "Mode", "GOVERNANCE"),
    ]:
        wire.ok("PUT", target, f"<{root}>{content}</{root}>".encode(), {name: ""})
        assert wire.ok("GET", target, query={name: ""}).text(element) == value


def test_the_root_of_another_setting_is_refused(wire, locked):
    reply = wire.call("PUT", locked, b"<ObjectLockLegalHold/>", {"retention": ""})
    assert reply.error == (400, "MalformedXML")


@pytest.mark.parametrize(
    "grantee",
    [
        '<Grantee xsi:type="Group">',
        '<Grantee type="Group">',
        "<Grantee><Type>Group</Type>",
        '<Grantee xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"><xsi:type>Group</xsi:type>',
    ],
)
def test_a_grantee_may_state_its_type_in_any_way(wire, old, grantee):
    everyone = "<URI>http://acs.amazonaws.com/groups/global/AllUsers</URI>"
    grant = f"<Grant>{grantee}{everyone}</Grantee><Permission>READ</Permission></Grant>"
    grants = f"<AccessControlList>{grant}</AccessControlList>"
    text = f"<AccessControlPolicy>{grants}</AccessControlPolicy>"
    wire.ok("PUT", old, text.encode(), {"acl": ""})
    assert wire.send("GET", old).body == b"old"


def test_an_element_of_a_missing_feature_is_refused_by_name(wire, bucket, locked):
    hold = "<Mode>GOVERNANCE</Mode><EventHold>ON</EventHold>"
    excluded = "<Status>Enabled</Status><ExcludeFolders>true</ExcludeFolders>"
    for target, name, root, content, feature in [
        (locked, "retention", "Retention", hold, "event holds"),
        (f"/{bucket}", "versioning", "VersioningConfiguration", excluded, "MinIO"),
    ]:
        reply = wire.call("PUT", target, f"<{root}>{content}</{root}>".encode(), {name: ""})
        assert reply.error == (501, "NotImplemented")
        assert feature in reply.text("Message")
