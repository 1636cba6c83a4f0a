"""No other form of a request gets what a policy or a block refuses."""

import pytest
from access import DENIED, statement
from wire import etag_of


@pytest.fixture
def bucket(ann):
    return ann.new_bucket()


@pytest.mark.parametrize(
    "name, blind, safe, status",
    [("if-none-match", '"x"', "*", 412), ("if-match", "*", etag_of(b"other"), 412)],
)
def test_a_required_condition_must_be_one_that_protects(
    ann, bucket, path, name, blind, safe, status
):
    ann.set_policy(bucket, statement("Deny", "s3:PutObject", "*", {"Null": {f"s3:{name}": True}}))
    assert ann.wire.call("PUT", path, b"new", headers={name: blind}).error == DENIED
    assert ann.wire.call("PUT", path, b"new", headers={name: safe}).status == status
    assert ann.wire.read(path) == b"old"


@pytest.mark.parametrize("guess", [b"old", b"wrong"])
def test_who_may_not_read_cannot_test_a_guess(ann, bob, bucket, path, guess):
    ann.set_policy(bucket, statement("Allow", ["s3:PutObject", "s3:DeleteObject"]))
    upload = bob.wire.create_upload(path)
    bob.wire.put_part(path, upload, 1, b"new")
    for name in ["if-match", "if-none-match"]:
        condition = {name: etag_of(guess)}
        assert bob.wire.call("PUT", path, b"new", headers=condition).error == DENIED
        assert bob.wire.complete(path, upload, [(1, b"new")], condition).error == DENIED
        assert bob.wire.call("DELETE", path, headers=condition).error == DENIED
    batch = f"<Delete><Object><Key>key</Key><Size>{len(guess)}</Size></Object></Delete>".encode()
    reply = bob.wire.ok("POST", f"/{bucket}", batch, {"delete": ""})
    assert reply.texts("Error/Code") == ["AccessDenied"]
    assert bob.wire.call("PUT", path, b"new", headers={"if-none-match": "*"}).status == 412
    assert ann.wire.read(path) == b"old"

    ann.set_policy(bucket, statement("Allow", ["s3:PutObject", "s3:GetObject"]))
    reply = bob.wire.call("PUT", path, b"new", headers={"if-match": etag_of(guess)})
    assert reply.status == (200 if guess == b"old" else 412)


def test_an_upload_from_before_the_block_makes_no_public_object(ann, bucket, path):
    upload = ann.wire.create_upload(path, {"x-amz-acl": "public-read"})
    ann.wire.put_part(path, upload, 1, b"new")
    block = {"BlockPublicAcls": True}
    ann.s3.put_public_access_block(Bucket=bucket, PublicAccessBlockConfiguration=block)
    assert ann.wire.complete(path, upload, [(1, b"new")]).error == DENIED
    assert ann.wire.read(path) == b"old"


def test_a_batch_bypasses_governance_only_for_the_versions_that_it_may(ann):
    bucket = ann.new_bucket({"x-amz-bucket-object-lock-enabled": "true"})
    lock = {"ObjectLockMode": "GOVERNANCE", "ObjectLockRetainUntilDate": "2090-01-01T00:00:00Z"}
    puts = [ann.s3.put_object(Bucket=bucket, Key="key", **lock) for _ in range(2)]
    kept, free = ({"Key": "key", "VersionId": put["VersionId"]} for put in puts)
    that_version = {"StringEquals": {"s3:VersionId": kept["VersionId"]}}
    ann.set_policy(bucket, statement("Deny", "s3:BypassGovernanceRetention", "*", that_version))
    reply = ann.s3.delete_objects(
        Bucket=bucket, Delete={"Objects": [kept, free]}, BypassGovernanceRetention=True
    )
    assert reply["Deleted"] == [free]
    assert [error["VersionId"] for error in reply["Errors"]] == [kept["VersionId"]]


def test_a_policy_that_takes_too_long_to_match_refuses(ann, bucket, path):
    slow = {"StringLike": {"aws:Referer": "*" + "a" * 15000 + "b"}}
    ann.set_policy(bucket, statement("Deny", "s3:DeleteObject", "*", slow))
    reply = ann.wire.call("DELETE", path, headers={"referer": "a" * 30000})
    assert reply.error == DENIED
    assert "over 100000000 steps" in reply.text("Message")
    assert ann.wire.call("DELETE", path, headers={"referer": "a" * 1000}).status == 204
