"""What the admin listener says of a bucket, and deleting no more than it has said."""

import json

import pytest
from access import statement
from sites import new_bucket, root_client


def described(node, bucket):
    reply = node.admin_wire.ok("GET", "/admin/buckets", query={"bucket": bucket})
    (row,) = json.loads(reply.body)["buckets"]
    return row


def test_a_bucket_is_public_until_a_block_holds_that_back(node, bucket):
    s3 = root_client(node)

    def is_public_with(**block):
        s3.put_public_access_block(Bucket=bucket, PublicAccessBlockConfiguration=block)
        return described(node, bucket)["public"]

    assert not described(node, bucket)["public"]
    policy = {"Statement": [statement("Allow", "s3:GetObject", f"{bucket}/*")]}
    s3.put_bucket_policy(Bucket=bucket, Policy=json.dumps(policy))
    assert is_public_with(IgnorePublicAcls=True, BlockPublicPolicy=True)
    assert not is_public_with(RestrictPublicBuckets=True)
    s3.put_bucket_acl(Bucket=bucket, ACL="public-read")
    assert is_public_with(RestrictPublicBuckets=True)
    assert not is_public_with(RestrictPublicBuckets=True, IgnorePublicAcls=True)
    assert b"IsPublic" not in node.wire.read("/")


@pytest.mark.parametrize("bound", ["max_objects", "max_old_versions", "max_bytes"])
def test_a_forced_deletion_stays_within_its_bounds(node, wire, bound):
    bucket = new_bucket(root_client(node))
    for body in [b"12", b"345", b"6"]:
        wire.ok("PUT", f"/{bucket}/key", body)
    row = described(node, bucket)
    assert (row["objects"], row["old_versions"], row["logical_bytes"]) == (1, 2, 6)
    exact = {"force": "true", "max_objects": "1", "max_old_versions": "2", "max_bytes": "6"}

    def delete(**changes):
        query = exact | changes
        return node.admin_wire.call("DELETE", f"/admin/buckets/{bucket}", query=query).status

    assert delete(**{bound: str(int(exact[bound]) - 1)}) == 412
    assert delete(**{bound: "many"}) == 400
    assert delete(force="false") == 409
    assert described(node, bucket) == row
    assert delete() == 200
    assert node.admin_wire.call("GET", "/admin/buckets", query={"bucket": bucket}).status == 404
