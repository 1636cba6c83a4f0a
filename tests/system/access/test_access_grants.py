"""What the operator's grants allow, and that a form is guarded like any other write."""

from access import DENIED, Caller


def grantee(node, bucket, level):
    caller = Caller(node, "bob")
    result = node.admin("bucket", "allow", bucket, caller.name, level)
    assert result.returncode == 0, result.stderr
    return caller


def test_a_read_only_grant_reads(node, ann):
    bucket = ann.new_bucket()
    bob = grantee(node, bucket, "read-only")
    assert bob.wire.ok("GET", "/").texts("Buckets/Bucket/Name") == [bucket]
    assert bob.wire.read(f"/{bucket}/key") == b"old"
    assert bob.wire.call("GET", f"/{bucket}/none").error == (404, "NoSuchKey")
    for method in ["PUT", "DELETE"]:
        assert bob.wire.call(method, f"/{bucket}/key", b"").error == DENIED


def test_a_read_write_grant_writes_for_the_owner_and_shares_nothing(node, ann):
    bucket = ann.new_bucket()
    path = f"/{bucket}/key"
    bob = grantee(node, bucket, "read-write")
    bob.wire.ok("PUT", path, b"new", headers={"x-amz-acl": "private", "x-amz-tagging": "a=b"})
    for headers in [{"x-amz-acl": "public-read"}, {"x-amz-grant-read": f"id={bob.name}"}]:
        for query in [{}, {"acl": ""}]:
            assert bob.wire.call("PUT", path, b"", query, headers).error == DENIED
    assert ann.wire.read(path) == b"new"
    assert bob.wire.call("DELETE", f"/{bucket}", query={"policy": ""}).error == DENIED
    assert bob.wire.call("DELETE", path).status == 204


def test_an_unsigned_form_is_refused(node, ann):
    bucket = ann.new_bucket()
    field = '--b\r\nContent-Disposition: form-data; name="{}"\r\n\r\n{}\r\n'.format
    body = field("key", "key") + field("file", "new") + "--b--\r\n"
    headers = {"content-type": "multipart/form-data; boundary=b"}
    assert node.wire.send("POST", f"/{bucket}", headers, body.encode()).error == DENIED
    assert ann.wire.read(f"/{bucket}/key") == b"old"
