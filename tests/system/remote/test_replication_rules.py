"""Putting replication rules, and who may."""

import pytest
from access import DENIED, Caller, failure
from botocore.exceptions import ClientError
from sites import (
    add_remote,
    await_queue,
    await_trouble,
    command,
    history,
    new_bucket,
    put_rules,
    root_client,
    rule,
    status_of,
)

TAG = {"Key": "tier", "Value": "gold"}
ON = {"Status": "Enabled"}


@pytest.fixture
def own(new_node):
    return new_node().start()


def old_rule(destination, prefix, **changes):
    target = {"Bucket": f"arn:aws:s3:::{destination}"}
    return {"Status": "Enabled", "Prefix": prefix, "Destination": target} | changes


def to(**elements):
    return rule("copy", Destination={"Bucket": "arn:aws:s3:::copy"} | elements)


def test_rules_read_back_and_keep_versioning_and_their_remote(own):
    s3, remote = root_client(own), add_remote(own, own.url)
    bucket = new_bucket(s3, is_versioned=False)
    assert failure(lambda: put_rules(s3, bucket, remote, rule("copy"))) == (400, "InvalidRequest")
    s3.put_bucket_versioning(Bucket=bucket, VersioningConfiguration=ON)
    both = {"And": {"Prefix": " a&<", "Tags": [TAG]}}
    second = [rule("one", 1, "Disabled", ID="<x>", Filter=both), to(StorageClass="GLACIER")]
    second[1] |= {"ID": "y", "Priority": 7, "ExistingObjectReplication": ON}
    for rules in [[old_rule("one", "a/", ID="a"), old_rule("one", "b/", ID="b")], second]:
        put_rules(s3, bucket, remote, *rules)
        stored = s3.get_bucket_replication(Bucket=bucket)["ReplicationConfiguration"]
        assert stored == {"Role": f"arn:aws:iam:::role/{remote}", "Rules": rules}

    suspend = {"Bucket": bucket, "VersioningConfiguration": {"Status": "Suspended"}}
    assert failure(s3.put_bucket_versioning, **suspend) == (409, "InvalidBucketState")
    assert f"{bucket} replicates to this remote" in own.admin("remote", "remove", remote).stderr
    s3.delete_bucket_replication(Bucket=bucket)
    missing = (404, "ReplicationConfigurationNotFoundError")
    assert failure(s3.get_bucket_replication, Bucket=bucket) == missing
    s3.put_bucket_versioning(**suspend)
    command(own, "remote", "remove", remote)


def test_bad_rules_are_refused_with_the_reason(own):
    s3, remote = root_client(own), add_remote(own, own.url)
    bucket = new_bucket(s3)
    no_markers = rule("copy")
    del no_markers["DeleteMarkerReplication"]
    modifications = {"ReplicaModifications": ON}
    for rules, code, text in [
        ([], "MalformedXML", "1 to 1000"),
        ([rule("one"), rule("two")], "InvalidRequest", "priority"),
        ([rule("one", ID="a"), rule("one", 2, ID="a")], "InvalidArgument", "same id"),
        ([rule("one", ID="a" * 256)], "InvalidArgument", "255"),
        ([no_markers], "InvalidRequest", "DeleteMarkerReplication"),
        ([rule("one", Filter={"Tag": TAG})], "InvalidRequest", "tags"),
        ([rule("one", Filter={"Tag": TAG, "Prefix": ""})], "MalformedXML", "one of"),
        ([rule("one"), old_rule("one", "")], "InvalidRequest", "every rule"),
        ([old_rule("one", "", Priority=1)], "InvalidRequest", "Priority"),
        ([old_rule("one", "a"), old_rule("one", "ab")], "InvalidRequest", "overlap"),
        ([old_rule("one", "a"), old_rule("two", "b")], "InvalidRequest", "same destination"),
        ([rule("No/Bucket")], "InvalidArgument", "arn:aws:s3:::"),
        ([rule(f"copy{i}", i) for i in range(17)], "InvalidRequest", "16"),
        ([to(Metrics=ON)], "NotImplemented", "Metrics"),
        ([to(Account="1")], "NotImplemented", "Account"),
        ([rule("one", SourceSelectionCriteria=modifications)], "NotImplemented", "ReplicaMod"),
    ]:
        with pytest.raises(ClientError, match=f"{code}.*{text}"):
            put_rules(s3, bucket, remote, *rules)
    with pytest.raises(ClientError, match="InvalidArgument.*remote add other"):
        put_rules(s3, bucket, "other", rule("copy"))
    assert "replication" not in own.status()


def test_filters_and_priorities_choose_the_destinations(own):
    s3, remote = root_client(own), add_remote(own, own.url)
    bucket, logs, gold = (new_bucket(s3) for _ in range(3))
    rules = [rule(logs, 1, Filter={"Prefix": "logs/"}), rule(logs, 4, Status="Disabled")]
    rules += [rule(logs, 2, "Disabled", Filter={"Prefix": "logs/kept"})]
    put_rules(s3, bucket, remote, *rules, rule(gold, 3, "Disabled", Filter={"Tag": TAG}))
    for key, tags in [("logs/gone", "tier=gold"), ("logs/kept", ""), ("other", "tier=tin")]:
        s3.put_object(Bucket=bucket, Key=key, Body=b"x", Tagging=tags)
    await_queue(own, bucket)
    assert [status_of(s3, bucket, key) for key in ["logs/gone", "other"]] == ["COMPLETED", None]
    s3.put_object_tagging(Bucket=bucket, Key="other", Tagging={"TagSet": [TAG]})
    for key in ["logs/gone", "logs/kept"]:
        s3.delete_object(Bucket=bucket, Key=key)
    await_queue(own, bucket)
    expected = [("logs/gone", False), ("logs/kept", True), ("logs/gone", True)]
    assert history(s3, logs, ["Key", "IsLatest"]) == expected
    assert history(s3, gold, ["Key", "IsLatest"]) == [("logs/gone", True), ("other", True)]


def test_a_user_needs_an_allowance_for_each_destination(own):
    s3, ann, remote = root_client(own), Caller(own, "ann"), add_remote(own, own.url)
    bucket, copy, other = new_bucket(ann.s3), new_bucket(s3), new_bucket(s3)

    def is_denied(name, destination):
        return failure(lambda: put_rules(ann.s3, bucket, name, rule(destination))) == DENIED

    assert is_denied(remote, copy) and is_denied("unknown", copy)
    command(own, "remote", "allow", remote, bucket, copy)
    allowed = [{"remote": remote, "bucket": bucket, "destination": copy}]
    assert command(own, "replication", "status")["allowed"] == allowed
    assert is_denied(remote, other)
    put_rules(ann.s3, bucket, remote, rule(copy))

    command(own, "remote", "disallow", remote, bucket, copy)
    ann.s3.put_object(Bucket=bucket, Key="key", Body=b"x")
    await_trouble(own, bucket, "remote allow")
    assert history(s3, copy) == []
    command(own, "remote", "allow", remote, bucket, copy)
    await_queue(own, bucket)
    assert history(s3, copy) == history(s3, bucket)

    command(own, "bucket", "delete", bucket, "--force")
    new_bucket(ann.s3, bucket)
    assert is_denied(remote, copy)
    command(own, "remote", "allow", remote, bucket, copy)
    command(own, "remote", "remove", remote)
    keys = ["--access-key", "other", "--secret-key", "other"]
    command(own, "remote", "add", remote, "--url", own.url, *keys)
    assert is_denied(remote, copy)
