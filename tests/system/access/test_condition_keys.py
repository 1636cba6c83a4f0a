"""Condition keys in the steps of an upload, in a copy, and where AWS leaves them out."""

import pytest
from access import Caller, statement

REDIRECT = "x-amz-website-redirect-location"


@pytest.fixture
def write_under(node):
    """The status of a user's PUT, which a policy allows under the condition."""
    owner, writer = Caller(node, "owner"), Caller(node, "writer")
    bucket = owner.new_bucket()

    def write(condition, headers=None, in_parts=False):
        owner.set_policy(bucket, statement("Allow", "s3:PutObject", "*", condition, writer.name))
        if in_parts:
            return writer.wire.put_in_parts(f"/{bucket}/new", [b"x"], headers).status
        return writer.wire.call("PUT", f"/{bucket}/new", b"x", headers=headers).status

    return write


@pytest.mark.parametrize(
    "condition, status",
    [
        ({"StringEquals": {"aws:RequestedRegion": "us-east-1"}}, 200),
        ({"StringEquals": {"aws:RequestedRegion": "eu-west-1"}}, 403),
        ({"Bool": {"aws:ViaAWSService": "false"}}, 200),
        ({"Bool": {"aws:MultiFactorAuthPresent": "true"}}, 403),
        ({"Null": {"aws:TokenIssueTime": "true", "aws:PrincipalTag/team": "true"}}, 200),
        ({"NumericGreaterThan": {"s3:TlsVersion": "1.1"}}, 403),
    ],
)
def test_a_key_has_the_value_that_aws_gives_it(write_under, condition, status):
    assert write_under(condition) == status


@pytest.mark.parametrize("header, value", [(REDIRECT, "/a"), ("x-amz-storage-class", "GLACIER")])
def test_labels_are_judged_in_every_step_of_an_upload(write_under, header, value):
    condition = {"StringEquals": {f"s3:{header}": value}}
    assert write_under(condition) == 403
    assert write_under(condition, {header: value}) == 200
    assert write_under(condition, {header: value}, in_parts=True) == 200


def test_parts_are_not_refused_for_a_class_that_nobody_named(write_under):
    assert write_under({"Null": {"s3:x-amz-storage-class": "true"}}, in_parts=True) == 200


@pytest.mark.parametrize("suffix", ["", "?versionId=null"])
def test_a_deny_of_a_copy_source_covers_its_versions(node, suffix):
    owner = Caller(node, "owner")
    bucket = owner.new_bucket()
    condition = {"StringEquals": {"s3:x-amz-copy-source": f"{bucket}/key"}}
    owner.set_policy(bucket, statement("Deny", "s3:PutObject", "*", condition))
    source = {"x-amz-copy-source": f"{bucket}/key{suffix}"}
    assert owner.wire.call("PUT", f"/{bucket}/copy", headers=source).status == 403


def test_a_policy_of_format_1_with_tags_on_an_unset_setting_still_parses(node):
    owner = Caller(node, "owner")
    bucket = owner.new_bucket()
    tagged = {"StringEquals": {"s3:ExistingObjectTag/team": "a"}}
    owner.set_policy(bucket, statement("Allow", "s3:GetBucketLogging", "*", tagged))
    assert owner.wire.read(f"/{bucket}/key") == b"old"
