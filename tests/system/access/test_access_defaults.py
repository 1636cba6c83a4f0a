"""A Deny holds for versions too, and a right to write is no more than that."""

import pytest
from access import DENIED, Caller, statement

PUBLIC = {"x-amz-acl": "public-read"}
TAGS = b"<Tagging><TagSet><Tag><Key>a</Key><Value>b</Value></Tag></TagSet></Tagging>"


@pytest.fixture
def bucket(ann):
    return ann.new_bucket()


@pytest.fixture(params=["null", "its id"])
def version(request, node, ann, bob, bucket, path):
    """Of the object at `path`, in a bucket on which bob has a read-write grant."""
    node.admin("bucket", "allow", bucket, bob.name, "read-write").check_returncode()
    if request.param == "null":
        return "null"
    ann.s3.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Enabled"})
    return ann.wire.ok("PUT", path, b"old").headers["x-amz-version-id"]


def test_a_deny_holds_when_a_version_is_named(ann, bob, bucket, path, version):
    named = {"versionId": version}
    batch = f"<Delete><Object><Key>key</Key><VersionId>{version}</VersionId></Object></Delete>"
    copy = {"x-amz-copy-source": f"{path}?versionId={version}"}
    for action, call in [
        ("GetObject", ("GET", path, b"", named)),
        ("GetObject", ("HEAD", path, b"", named)),
        ("GetObject", ("PUT", f"{path}-copy", b"", {}, copy)),
        ("GetObjectAcl", ("GET", path, b"", named | {"acl": ""})),
        ("PutObjectAcl", ("PUT", path, b"", named | {"acl": ""}, {"x-amz-acl": "private"})),
        ("GetObjectTagging", ("GET", path, b"", named | {"tagging": ""})),
        ("PutObjectTagging", ("PUT", path, TAGS, named | {"tagging": ""})),
        ("DeleteObjectTagging", ("DELETE", path, b"", named | {"tagging": ""})),
        ("ListBucket", ("GET", f"/{bucket}", b"", {"versions": ""})),
        ("DeleteObject", ("POST", f"/{bucket}", batch.encode(), {"delete": ""})),
        ("DeleteObject", ("DELETE", path, b"", named)),
    ]:
        ann.set_policy(bucket, statement("Deny", f"s3:{action}", who=bob.name))
        assert bob.wire.call(*call).status == 403, call
        assert ann.wire.read(path) == b"old"
        if action != "DeleteObject":
            ann.s3.delete_bucket_policy(Bucket=bucket)
            bob.wire.ok(*call)


def test_a_deny_of_versions_leaves_the_plain_action(ann, bob, bucket, path, version):
    ann.set_policy(bucket, statement("Deny", "s3:GetObjectVersion", who=bob.name))
    assert bob.wire.call("GET", path, query={"versionId": version}).error == DENIED
    assert bob.wire.read(path) == b"old"


def put(wire, path, headers=None):
    return wire.call("PUT", path, b"new", headers=headers)


def put_in_parts(wire, path, headers=None):
    reply = wire.call("POST", path, query={"uploads": ""}, headers=headers)
    if reply.status != 200:
        return reply
    wire.put_part(path, reply.text("UploadId"), 1, b"new")
    return wire.complete(path, reply.text("UploadId"), [(1, b"new")])


@pytest.mark.parametrize("write", [put, put_in_parts])
@pytest.mark.parametrize("controls", [{}, {"x-amz-object-ownership": "BucketOwnerPreferred"}])
def test_what_a_policy_lets_in_is_the_bucket_owners(node, ann, bob, write, controls):
    cat = Caller(node, "cat")
    bucket = ann.new_bucket(controls)
    path = f"/{bucket}/new"
    ann.set_policy(
        bucket,
        statement("Allow", "s3:PutObject", who=bob.name),
        statement("Allow", "s3:GetObject", who=cat.name),
    )
    assert write(bob.wire, path).status == 200
    assert ann.wire.read(path) == cat.wire.read(path) == b"new"
    assert bob.wire.call("GET", path).error == DENIED
    assert bob.wire.call("PUT", path, b"", {"acl": ""}, PUBLIC).error == DENIED
    for headers in [PUBLIC, {"x-amz-grant-read": f"id={bob.name}"}]:
        assert write(bob.wire, path, headers).error == DENIED
    for canned in ["private", "bucket-owner-full-control"]:
        assert write(bob.wire, path, {"x-amz-acl": canned}).status == 200
    ann.s3.delete_bucket_policy(Bucket=bucket)
    assert bob.wire.call("GET", path).error == DENIED


def test_publishing_needs_its_own_right(node, ann, bob, nobody, bucket, path):
    node.admin("bucket", "allow", bucket, bob.name, "read-write").check_returncode()
    ann.set_policy(bucket, statement("Allow", "s3:PutObject"))
    copy = PUBLIC | {"x-amz-copy-source": path}
    assert bob.wire.call("PUT", f"{path}-copy", headers=copy).error == DENIED
    for writer in [bob, nobody]:
        assert put(writer.wire, path, PUBLIC).error == DENIED
    ann.set_policy(bucket, statement("Allow", ["s3:PutObject", "s3:PutObjectAcl"]))
    assert put(bob.wire, path, PUBLIC).status == 200
    assert nobody.wire.read(path) == b"new"


def test_object_writer_leaves_objects_to_their_writers(ann, bob, nobody):
    bucket = ann.new_bucket({"x-amz-object-ownership": "ObjectWriter"})
    ann.set_policy(bucket, statement("Allow", "s3:PutObject", who=bob.name))
    assert put(bob.wire, f"/{bucket}/new", PUBLIC).status == 200
    assert bob.s3.get_object_acl(Bucket=bucket, Key="new")["Owner"]["ID"] == bob.name
    assert nobody.wire.read(f"/{bucket}/new") == b"new"
