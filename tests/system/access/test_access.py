"""Every route is guarded, and policies, ACLs and the settings around them decide who gets in."""

import json
import re
from urllib.parse import parse_qsl

import pytest
from access import DENIED, failure, statement

EVERYONE = "http://acs.amazonaws.com/groups/global/AllUsers"
PUBLIC = {"x-amz-acl": "public-read"}
ACL = {"acl": ""}


@pytest.fixture
def bucket(ann):
    return ann.new_bucket()


def grants(acl):
    return [(g["Grantee"].get("ID") or g["Grantee"]["URI"], g["Permission"]) for g in acl["Grants"]]


# Debian's botocore does not know these.
NEWER_READS = {
    "GetBucketAbac": ("", {"abac": ""}),
    "GetBucketMetadataConfiguration": ("", {"metadataConfiguration": ""}),
    "GetBucketMetadataTableConfiguration": ("", {"metadataTable": ""}),
    "GetObjectAnnotation": ("/key", {"annotation": "", "annotationName": "note"}),
    "ListObjectAnnotations": ("/key", {"annotation": ""}),
}
REPLICA_CALLS = {
    "DescribeReplicaBucket": ("GET", "", ["talus-replica"]),
    "OfferReplica": ("POST", "/key", ["talus-offer"]),
    "PutReplica": ("POST", "/key", ["talus-replica"]),
    "PutReplicaPart": ("POST", "/key", ["talus-part", "uploadId"]),
    "CompleteReplica": ("POST", "/key", ["talus-complete", "uploadId"]),
    "PutReplicaMarker": ("POST", "/key", ["talus-marker"]),
    "PutReplicaTags": ("POST", "/key", ["talus-tags"]),
}


def route_requests(node, model, bucket, upload):
    """The arguments of Wire.call for each route that the node has in a bucket."""
    names = set(re.findall(r'_count\{operation="(\w+)"', node.metrics_text()))
    # Forms and websites are no operations of botocore's, and have tests of their own.
    names -= {"Other", "ListBuckets", "CreateBucket", "Preflight", "PostObject", "Website"}
    for name, (path, query) in NEWER_READS.items():
        yield name, ("GET", f"/{bucket}{path}", b"", query, {})
    for name, (method, path, parameters) in REPLICA_CALLS.items():
        query = {parameter: upload if parameter == "uploadId" else "" for parameter in parameters}
        yield name, (method, f"/{bucket}{path}", b"", query, {})
    for name in names - set(NEWER_READS) - set(REPLICA_CALLS):
        operation = model.operation_model(name)
        template, _, query = operation.http["requestUri"].partition("?")
        query = dict(parse_qsl(query, True))
        required = operation.input_shape.required_members
        query |= {"uploadId": upload} if "UploadId" in required else {}
        query |= {"id": "one"} if "Id" in required else {}
        query |= {"partNumber": 1} if "PartNumber" in required else {}
        headers = {"x-amz-copy-source": f"{bucket}/key"} if "CopySource" in required else {}
        path = f"/{bucket}/key" if "{Key+}" in template else f"/{bucket}"
        yield name, (operation.http["method"], path, b"", query, headers)


def test_no_route_lets_a_stranger_into_a_private_bucket(node, ann, bob, nobody, bucket):
    upload = ann.wire.create_upload(f"/{bucket}/key")
    ann.wire.put_part(f"/{bucket}/key", upload, 1, b"part")
    ann.set_policy(bucket, statement("Allow", "*", who="somebody-else"))
    ann.s3.put_bucket_tagging(Bucket=bucket, Tagging={"TagSet": [{"Key": "a", "Value": "b"}]})
    requests = dict(route_requests(node, ann.s3.meta.service_model, bucket, upload))
    assert len(requests) > 50

    def state():
        reads = {name: ann.wire.call(*call) for name, call in requests.items() if call[0] == "GET"}
        return {name: (got.status, got.status == 200 and got.body) for name, got in reads.items()}

    before = state()
    assert before["GetObject"] == (200, b"old")
    for caller in [bob, nobody]:
        statuses = {name: caller.wire.call(*call).status for name, call in requests.items()}
        assert statuses == dict.fromkeys(requests, 403)
    assert nobody.wire.call("GET", "/").error == DENIED
    assert nobody.wire.call("PUT", "/nobodys").error == DENIED
    assert bob.wire.call("PUT", f"/{bucket}").error == (409, "BucketAlreadyExists")
    assert state() == before
    counted = node.metrics()
    for name in requests:
        assert counted[f'talus_s3_requests_total{{operation="{name}",status="403"}}'] >= 2


def test_users_see_their_own_buckets_and_root_sees_all(wire, ann, bob, bucket):
    for caller, is_shown in [(wire, True), (ann.wire, True), (bob.wire, False)]:
        assert (bucket in caller.ok("GET", "/").texts("Buckets/Bucket/Name")) == is_shown


def test_a_policy_comes_back_as_it_was_put_and_a_bad_one_changes_nothing(ann, nobody, bucket):
    def put(text):
        return ann.wire.call("PUT", f"/{bucket}", text, {"policy": ""})

    assert failure(ann.s3.get_bucket_policy, Bucket=bucket) == (404, "NoSuchBucketPolicy")
    text = json.dumps({"Statement": statement("Allow", "s3:GetObject")}, indent=2)
    text = ("\ufeff" + text.replace("\n", "\r\n")).encode().ljust(20480)
    assert put(text).status == 204
    for bad, named in [(text + b" ", "20480"), (b"[" * 20000, "depth"), (b'{"<a>":1}', "<a>")]:
        reply = put(bad)
        assert reply.error == (400, "MalformedPolicy")
        assert named in reply.text("Message")
    assert ann.wire.ok("GET", f"/{bucket}", query={"policy": ""}).body == text
    assert nobody.wire.read(f"/{bucket}/key") == b"old"
    as_page = {"response-content-type": "text/html"}
    assert nobody.wire.call("GET", f"/{bucket}/key", query=as_page).status == 400
    ann.s3.delete_bucket_policy(Bucket=bucket)
    assert nobody.wire.call("GET", f"/{bucket}/key").error == DENIED


def test_a_deny_binds_the_owner_but_not_root(wire, ann, bucket, path):
    ann.set_policy(bucket, statement("Deny", "*"))
    assert ann.wire.call("GET", path).error == DENIED
    assert wire.read(path) == b"old"
    ann.s3.delete_bucket_policy(Bucket=bucket)
    assert ann.wire.read(path) == b"old"


def test_a_missing_key_is_told_only_to_who_may_list_it(ann, bob, bucket):
    own = {"StringLike": {"s3:prefix": "${aws:username}/*"}}
    ann.set_policy(
        bucket, statement("Allow", "s3:GetObject"), statement("Allow", "s3:ListBucket", "*", own)
    )
    assert bob.wire.call("GET", f"/{bucket}/{bob.name}/a").error == (404, "NoSuchKey")
    assert bob.wire.call("GET", f"/{bucket}/a", query={"prefix": f"{bob.name}/"}).error == DENIED
    assert bob.wire.call("GET", f"/{bucket}", query={"prefix": f"{bob.name}/"}).status == 200
    assert bob.wire.call("GET", f"/{bucket}").error == DENIED


@pytest.mark.parametrize(
    "condition, status",
    [
        ({"IpAddress": {"aws:SourceIp": "127.0.0.0/8"}}, 200),
        ({"IpAddress": {"aws:SourceIp": "192.0.2.0/24"}}, 403),
        ({"Bool": {"aws:SecureTransport": "true"}}, 403),
        ({"StringLike": {"aws:Referer": "https://a.example/*"}}, 200),
        ({"DateGreaterThan": {"aws:CurrentTime": "2020-01-01T00:00:00Z"}}, 200),
        ({"DateGreaterThan": {"aws:EpochTime": "2200-01-01T00:00:00Z"}}, 403),
        ({"StringEquals": {"s3:authType": "REST-QUERY-STRING"}}, 200),
        ({"StringEquals": {"s3:signatureversion": "AWS4-HMAC-SHA256"}}, 200),
        ({"NumericGreaterThan": {"s3:signatureAge": 290_000}}, 200),
        ({"NumericGreaterThan": {"s3:signatureAge": 600_000}}, 403),
    ],
)
def test_conditions_see_the_request(ann, bob, bucket, path, condition, status):
    ann.set_policy(bucket, statement("Allow", "s3:GetObject", "*", condition))
    target = bob.wire.but(skew=-300).presign("GET", path)
    assert bob.wire.send("GET", target, {"referer": "https://a.example/b"}).status == status


def test_tags_are_judged_by_the_body_and_the_copy_that_bring_them(ann, bob, bucket, path):
    def tag(caller, value):
        tags = f"<Tagging><TagSet><Tag><Key>a</Key><Value>{value}</Value></Tag></TagSet></Tagging>"
        return caller.wire.call("PUT", path, tags.encode(), {"tagging": ""}, claimed).status

    claimed = {"x-amz-tagging": "a=good"}
    good = {"StringEquals": {"s3:RequestObjectTag/a": "good"}}
    ann.set_policy(bucket, statement("Allow", "s3:Put*", "*", good), statement("Allow", "s3:Get*"))
    assert (tag(bob, "good"), tag(bob, "bad")) == (200, 403)
    assert ann.s3.get_object_tagging(Bucket=bucket, Key="key")["TagSet"][0]["Value"] == "good"
    assert bob.wire.call("PUT", f"{path}2", b"", headers=claimed).status == 200
    assert bob.wire.call("PUT", f"{path}2", b"").error == DENIED

    bad = {"StringEquals": {"s3:RequestObjectTag/a": "bad"}}
    assert tag(ann, "bad") == 200
    ann.set_policy(bucket, statement("Allow", "*"), statement("Deny", "s3:PutObject", "*", bad))
    copy = claimed | {"x-amz-copy-source": path}
    assert bob.wire.call("PUT", f"{path}3", headers=copy).error == DENIED
    bob.wire.ok("PUT", f"{path}3", headers=copy | {"x-amz-tagging-directive": "REPLACE"})


def test_a_retention_is_judged_by_its_body(ann, bob):
    bucket = ann.new_bucket({"x-amz-bucket-object-lock-enabled": "true"})
    mild = {"StringEquals": {"s3:object-lock-mode": "GOVERNANCE"}}
    ann.set_policy(bucket, statement("Allow", "s3:PutObjectRetention", "*", mild))
    for mode, status in [("COMPLIANCE", 403), ("GOVERNANCE", 200)]:
        until = "<RetainUntilDate>2090-01-01T00:00:00Z</RetainUntilDate>"
        body = f"<Retention><Mode>{mode}</Mode>{until}</Retention>".encode()
        assert bob.wire.call("PUT", f"/{bucket}/key", body, {"retention": ""}).status == status


def test_parts_are_judged_by_what_their_upload_was_created_with(ann, bob, bucket, path):
    handed = {"x-amz-acl": "bucket-owner-full-control"}
    condition = {"StringEquals": {"s3:x-amz-acl": "bucket-owner-full-control"}}
    ann.set_policy(bucket, statement("Allow", "s3:PutObject", "*", condition))
    assert bob.wire.call("POST", path, query={"uploads": ""}).error == DENIED
    assert bob.wire.put_part(path, ann.wire.create_upload(path), 1, b"x", handed).error == DENIED
    upload = bob.wire.create_upload(path, handed)
    assert bob.wire.put_part(path, upload, 1, b"new").status == 200
    for _ in range(2):
        assert bob.wire.complete(path, upload, [(1, b"new")]).status == 200
    assert ann.wire.read(path) == b"new"


def test_a_batch_is_judged_key_by_key(ann, bob, bucket, path):
    ann.wire.ok("PUT", f"/{bucket}/tmp/a", b"")
    null = {"StringEquals": {"s3:VersionId": "null"}}
    ann.set_policy(
        bucket,
        statement("Allow", "s3:DeleteObject*", f"{bucket}/tmp/*"),
        statement("Deny", "s3:DeleteObjectVersion", "*", null),
    )
    entries = [{"Key": "key"}, {"Key": "tmp/b", "VersionId": "null"}, {"Key": "tmp/a"}]
    reply = bob.s3.delete_objects(Bucket=bucket, Delete={"Objects": entries})
    assert reply["Deleted"] == [{"Key": "tmp/a"}]
    assert [error["Code"] for error in reply["Errors"]] == ["AccessDenied"] * 2
    assert ann.wire.read(path) == b"old"


def test_a_copy_needs_its_source_and_the_expected_owners(ann, bob, bucket, path):
    def copy(headers):
        return bob.wire.call("PUT", target, headers={"x-amz-copy-source": path} | headers).status

    target = f"/{bob.new_bucket()}/copy"
    assert copy({}) == 403
    ann.set_policy(bucket, statement("Allow", "s3:GetObject", who=bob.name))
    for header, owner in [("source-expected", ann.name), ("expected", bob.name)]:
        assert copy({f"x-amz-{header}-bucket-owner": "other"}) == 403
        assert copy({f"x-amz-{header}-bucket-owner": owner}) == 200
    assert bob.wire.read(target) == b"old"


def test_an_acl_reads_alike_in_all_its_forms(ann, bob, bucket, path):
    where = {"Bucket": bucket, "Key": "key"}
    wanted = [(EVERYONE, "READ_ACP"), (bob.name, "READ")]
    assert grants(ann.s3.get_object_acl(**where)) == [(ann.name, "FULL_CONTROL")]
    ann.s3.put_object_acl(
        **where, GrantRead=f'emailAddress="{bob.email}"', GrantReadACP=f"uri={EVERYONE}"
    )
    acl = bob.s3.get_object_acl(**where)
    assert (acl["Owner"]["ID"], grants(acl)) == (ann.name, wanted)
    assert bob.wire.read(path) == b"old"
    assert failure(bob.s3.put_object_acl, **where, ACL="public-read") == DENIED
    document = ann.wire.ok("GET", path, query=ACL).body
    ann.s3.put_object_acl(**where, ACL="private")
    assert bob.wire.call("GET", path).error == DENIED
    ann.wire.ok("PUT", path, b"\xef\xbb\xbf" + document.replace(b"><", b">\r\n <"), ACL)
    assert grants(ann.s3.get_object_acl(**where)) == wanted


def acl_document(inside):
    return f"<AccessControlPolicy>{inside}</AccessControlPolicy>".encode()


@pytest.mark.parametrize(
    "headers, body, code",
    [
        ({}, b"", "MissingSecurityHeader"),
        ({"x-amz-acl": "public"}, b"", "InvalidArgument"),
        ({"x-amz-grant-read": "id=unheard-of"}, b"", "InvalidArgument"),
        ({"x-amz-grant-read": "root"}, b"", "InvalidArgument"),
        ({"x-amz-grant-read": "emailAddress=a@b.example"}, b"", "UnresolvableGrantByEmailAddress"),
        ({"x-amz-grant-read": ",".join(["id=root"] * 101)}, b"", "MalformedACLError"),
        (PUBLIC | {"x-amz-grant-read": "id=root"}, b"", "InvalidRequest"),
        (PUBLIC, acl_document("<AccessControlList/>"), "UnexpectedContent"),
        ({}, acl_document("<Grants/>"), "MalformedACLError"),
        ({}, acl_document("<Owner><ID>root</ID></Owner><AccessControlList/>"), "AccessDenied"),
    ],
)
def test_a_bad_acl_is_refused_and_changes_nothing(ann, bucket, path, headers, body, code):
    for target in [f"/{bucket}", path]:
        before = ann.wire.ok("GET", target, query=ACL).body
        assert ann.wire.call("PUT", target, body, ACL, headers).text("Code") == code
        assert ann.wire.ok("GET", target, query=ACL).body == before


def test_who_owns_what_others_write(wire, ann, bob, nobody):
    def owner_after(writer, headers=None):
        writer.ok("PUT", f"/{bucket}/key", b"new", headers=headers)
        return wire.ok("GET", f"/{bucket}/key", query=ACL).text("Owner/ID")

    def controls(name):
        return {"Bucket": bucket, "OwnershipControls": {"Rules": [{"ObjectOwnership": name}]}}

    bucket = ann.new_bucket({"x-amz-acl": "public-read-write"})
    handed = {"x-amz-acl": "bucket-owner-full-control"}
    assert owner_after(wire) == owner_after(nobody.wire) == ann.name
    assert owner_after(bob.wire, handed) == bob.name
    ann.s3.put_bucket_ownership_controls(**controls("BucketOwnerPreferred"))
    assert (owner_after(bob.wire, handed), owner_after(bob.wire)) == (ann.name, bob.name)
    assert ann.wire.call("GET", f"/{bucket}/key").error == DENIED

    enforced = controls("BucketOwnerEnforced")
    barred = (400, "InvalidBucketAclWithObjectOwnership")
    assert failure(ann.s3.put_bucket_ownership_controls, **enforced) == barred
    ann.s3.put_bucket_acl(Bucket=bucket, ACL="private")
    ann.s3.put_bucket_ownership_controls(**enforced)
    assert ann.wire.read(f"/{bucket}/key") == b"new"
    assert bob.wire.call("GET", f"/{bucket}/key").error == DENIED
    for query in [{}, ACL]:
        reply = ann.wire.call("PUT", f"/{bucket}/key", b"", query, PUBLIC)
        assert reply.error == (400, "AccessControlListNotSupported")
    ann.s3.delete_bucket_ownership_controls(Bucket=bucket)
    assert bob.wire.read(f"/{bucket}/key") == b"new"


def test_each_switch_of_the_public_access_block_does_its_part(ann, nobody, bucket, path):
    def block(name):
        ann.s3.put_public_access_block(Bucket=bucket, PublicAccessBlockConfiguration={name: True})
        got = ann.s3.get_public_access_block(Bucket=bucket)["PublicAccessBlockConfiguration"]
        assert [switch for switch in got if got[switch]] == [name]

    def is_public():
        return ann.s3.get_bucket_policy_status(Bucket=bucket)["PolicyStatus"]["IsPublic"]

    ann.wire.ok("PUT", path, b"", ACL, PUBLIC)
    block("BlockPublicAcls")
    for target, query in [(f"/{bucket}", ACL), (path, ACL), (path, {})]:
        assert ann.wire.call("PUT", target, b"", query, PUBLIC).error == DENIED
    assert nobody.wire.read(path) == b"old"
    block("IgnorePublicAcls")
    assert nobody.wire.call("GET", path).error == DENIED
    assert not is_public()

    ann.set_policy(bucket, statement("Allow", "s3:ListBucket"))
    assert is_public()
    block("BlockPublicPolicy")
    assert failure(lambda: ann.set_policy(bucket, statement("Allow", "*"))) == DENIED
    assert nobody.wire.call("GET", f"/{bucket}").status == 200
    block("RestrictPublicBuckets")
    assert nobody.wire.call("GET", f"/{bucket}").error == DENIED
    ann.s3.delete_public_access_block(Bucket=bucket)
    assert nobody.wire.call("GET", f"/{bucket}").status == 200
