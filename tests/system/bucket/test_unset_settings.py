"""What Terraform and other tools read of a bucket, and what they send to create one."""

import pytest
from access import DENIED, Caller, failure, statement

UNSET = {
    "abac": (200,),
    "accelerate": (200,),
    "logging": (200,),
    "metadataConfiguration": (404, "MetadataConfigurationNotFound"),
    "metadataTable": (404, "MetadataConfigurationNotFound"),
}
LISTS = ["analytics", "intelligent_tiering", "inventory", "metrics"]


def creation(*tags):
    elements = "".join(f"<Tag><Key>{key}</Key><Value>{value}</Value></Tag>" for key, value in tags)
    return f"<CreateBucketConfiguration><Tags>{elements}</Tags></CreateBucketConfiguration>"


@pytest.mark.parametrize("name", UNSET)
def test_a_setting_reads_as_unset_to_those_who_may_read_it(node, name):
    owner, stranger = Caller(node, "owner"), Caller(node, "stranger")
    path = f"/{owner.new_bucket()}"
    reply = owner.wire.call("GET", path, query={name: ""})
    assert (reply.status, *reply.texts("Code")) == UNSET[name]
    assert stranger.wire.call("GET", path, query={name: ""}).error == DENIED
    assert owner.wire.call("GET", "/missing", query={name: ""}).error == (404, "NoSuchBucket")
    assert owner.wire.call("PUT", path, b"<A/>", {name: ""}).error == (501, "NotImplemented")


@pytest.mark.parametrize("kind", LISTS)
def test_a_list_of_settings_is_empty(s3, bucket, kind):
    listed = getattr(s3, f"list_bucket_{kind}_configurations")(Bucket=bucket)
    assert {**listed, "ResponseMetadata": None} == {"IsTruncated": False, "ResponseMetadata": None}
    get = getattr(s3, f"get_bucket_{kind}_configuration")
    assert failure(get, Bucket=bucket, Id="one") == (404, "NoSuchConfiguration")


def test_a_policy_can_allow_one_setting(node):
    owner, auditor = Caller(node, "owner"), Caller(node, "auditor")
    bucket = owner.new_bucket()
    owner.set_policy(bucket, statement("Allow", "s3:GetBucketLogging", bucket, who=auditor.name))
    assert "LoggingEnabled" not in auditor.s3.get_bucket_logging(Bucket=bucket)
    assert failure(auditor.s3.get_bucket_accelerate_configuration, Bucket=bucket) == DENIED


def test_an_object_has_no_annotations(wire, old):
    assert wire.ok("GET", old, query={"annotation": ""}).text("AnnotationCount") == "0"
    named = wire.call("GET", old, query={"annotation": "", "annotationName": "note"})
    assert named.error == (404, "NoSuchAnnotation")
    assert wire.call("GET", old + "2", query={"annotation": ""}).error == (404, "NoSuchKey")


def test_a_bucket_is_created_with_its_tags_or_not_at_all(wire, bucket):
    path = f"/{bucket}-tagged"
    twice = creation(("team", "a"), ("team", "b"))
    assert wire.call("PUT", path, twice.encode()).error == (400, "InvalidTag")
    assert wire.call("HEAD", path).status == 404
    wire.ok("PUT", path, creation(("team", "storage"), ("cost", "7")).encode())
    again = wire.call("PUT", path, creation(("team", "other")).encode())
    assert again.error == (409, "BucketAlreadyOwnedByYou")
    assert wire.ok("GET", path, query={"tagging": ""}).texts("TagSet/Tag/Value") == ["7", "storage"]
