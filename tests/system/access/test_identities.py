"""Identity policies, groups and added keys, through `talus admin` and boto3."""

import uuid

import pytest
from access import DENIED, Caller, failure, statement
from botocore.exceptions import ClientError
from forms import form_body, post
from identities import bucket_names, command, is_allowed, policy_file, rule
from other_servers import s3_client

UNKNOWN_KEY = (403, "InvalidAccessKeyId")


@pytest.fixture
def name():
    return f"n-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def cid(node):
    return Caller(node, "cid")


@pytest.fixture
def give(node, tmp_path):
    def put_inline(caller, *statements):
        path = policy_file(tmp_path, *statements)
        command(node, "policy", "put", "own", path, "--user", caller.name)

    return put_inline


def add_key(node, user, *flags):
    pair = command(node, "key", "add", user.name, *flags)
    return pair["access_key"], s3_client(node.url, pair["access_key"], pair["secret_key"])


def reads(s3, bucket):
    return is_allowed(s3.get_object, Bucket=bucket, Key="key")


def test_each_change_to_a_group_holds_at_once(node, ann, cid, name, tmp_path):
    bucket = ann.new_bucket()
    reader = policy_file(tmp_path, rule("Allow", ["s3:GetObject", "s3:ListBucket"], f"{bucket}*"))
    _, added = add_key(node, cid)
    for words, is_open in [
        (["policy", "put", name, reader], False),
        (["group", "create", name], False),
        (["group", "add", name, cid.name], False),
        (["policy", "attach", name, "--group", name], True),
        (["group", "remove", name, cid.name], False),
        (["group", "add", name, cid.name], True),
        (["policy", "detach", name, "--group", name], False),
        (["policy", "put", name, reader, "--group", name], True),
        (["policy", "delete", name, "--group", name], False),
        (["policy", "attach", name, "--user", cid.name], True),
    ]:
        command(node, *words)
        assert reads(cid.s3, bucket) == reads(added, bucket) == is_open, words
        assert bucket_names(cid.s3) == [bucket] * is_open
    command(node, "policy", "put", name, policy_file(tmp_path, rule("Allow", "s3:PutObject")))
    assert not reads(cid.s3, bucket)
    assert command(node, "policy", "show", name)["users"] == [cid.name]
    assert command(node, "group", "show", name)["members"] == [cid.name]
    for kind in ["group", "policy"]:
        assert command(node, kind, "delete", name, status=1)["code"] == "DeleteConflict"


def test_a_deny_binds_an_owner_and_says_whose_it_is(cid, give):
    bucket = cid.new_bucket()
    no_changes = rule("Deny", ["s3:DeleteObject", "s3:PutBucketPolicy"])
    give(cid, no_changes, rule("Deny", "s3:Create*", "x*"))
    with pytest.raises(ClientError, match="denied by an identity policy"):
        cid.s3.delete_object(Bucket=bucket, Key="key")
    assert failure(cid.set_policy, bucket=bucket) == DENIED
    assert failure(cid.s3.create_bucket, Bucket="x" + bucket) == DENIED
    assert reads(cid.s3, cid.new_bucket())


def test_a_bucket_policy_denies_what_an_identity_policy_allows(ann, cid, give):
    bucket = ann.new_bucket()
    give(cid, rule("Allow", "s3:*", f"{bucket}/${{aws:username}}/*"))
    cid.s3.put_object(Bucket=bucket, Key=f"{cid.name}/a")
    assert failure(cid.s3.put_object, Bucket=bucket, Key=f"{ann.name}/a") == DENIED
    keys = {"Objects": [{"Key": "key"}, {"Key": f"{cid.name}/a"}]}
    errors = cid.s3.delete_objects(Bucket=bucket, Delete=keys)["Errors"]
    assert [error["Key"] for error in errors] == ["key"]
    ann.set_policy(bucket, statement("Deny", "s3:PutObject"))
    assert failure(cid.s3.put_object, Bucket=bucket, Key=f"{cid.name}/a") == DENIED


def test_a_policy_of_a_key_only_narrows(node, ann, cid, tmp_path):
    own, hidden, granted, foreign = (user.new_bucket() for user in [cid, cid, ann, ann])
    public = ann.new_bucket({"x-amz-acl": "public-read-write"})
    command(node, "bucket", "allow", granted, cid.name, "read-write")
    paths = [f"{bucket}*" for bucket in [own, granted, foreign]]
    path = policy_file(tmp_path, rule("Allow", ["s3:GetObject", "s3:ListBucket"], paths))
    _, s3 = add_key(node, cid, "--policy", path)
    assert [reads(s3, bucket) for bucket in [own, granted, hidden, foreign]] == [1, 1, 0, 0]
    assert bucket_names(s3) == sorted([own, granted])
    for bucket in [own, granted, public]:
        assert failure(s3.put_object, Bucket=bucket, Key="new") == DENIED
        form = s3.generate_presigned_post(bucket, "new")
        assert post(node.wire, bucket, form_body(form["fields"])).error == DENIED
    assert failure(s3.delete_bucket_policy, Bucket=own) == DENIED
    assert failure(s3.create_bucket, Bucket=own + "2") == DENIED
    _, writer = add_key(node, cid, "--policy", policy_file(tmp_path, rule("Allow", "s3:PutObject")))
    assert failure(writer.copy_object, Bucket=own, Key="new", CopySource=f"{own}/key") == DENIED
    assert failure(writer.put_object, Bucket=own, Key="new", ACL="public-read") == DENIED


def test_a_deny_of_attributes_holds_beside_the_right_to_read(cid, give):
    bucket = cid.new_bucket()
    give(cid, rule("Deny", "s3:GetObjectAttributes"))
    named = {"Bucket": bucket, "Key": "key", "ObjectAttributes": ["ETag"]}
    assert failure(cid.s3.get_object_attributes, **named) == DENIED
    assert reads(cid.s3, bucket)


def test_a_key_that_may_list_buckets_sees_those_of_its_user(node, ann, cid, tmp_path):
    own, _ = cid.new_bucket(), ann.new_bucket()
    path = policy_file(tmp_path, rule("Allow", "s3:ListAllMyBuckets"))
    assert bucket_names(add_key(node, cid, "--policy", path)[1]) == [own]


def test_creating_a_bucket_sets_no_ownership_without_that_right(node, cid, name, tmp_path):
    path = policy_file(tmp_path, rule("Allow", "s3:CreateBucket"))
    _, s3 = add_key(node, cid, "--policy", path)
    assert failure(s3.create_bucket, Bucket=name, ObjectOwnership="ObjectWriter") == DENIED
    s3.create_bucket(Bucket=name)


@pytest.mark.parametrize("operator", ["StringEquals", "StringNotEquals"])
def test_a_new_bucket_is_judged_by_the_region_that_it_asks_for(cid, give, name, operator):
    condition = {operator: {"aws:RequestedRegion": "eu-west-1"}}
    give(cid, rule("Deny", "s3:CreateBucket", "*", condition))
    in_europe = {"CreateBucketConfiguration": {"LocationConstraint": "eu-west-1"}}
    assert is_allowed(cid.s3.create_bucket, Bucket=name) == (operator == "StringEquals")
    is_created = is_allowed(cid.s3.create_bucket, Bucket=name + "-eu", **in_europe)
    assert is_created == (operator == "StringNotEquals")


@pytest.mark.parametrize("flag", ["--policy", "--expires"])
def test_an_empty_limit_does_not_give_a_key_without_one(node, cid, flag):
    assert node.admin("key", "add", cid.name, flag, "").returncode != 0
    keys = command(node, "key", "list")["keys"]
    assert [key["user"] for key in keys].count(cid.name) == 1


def test_an_added_key_outlasts_a_rotation_but_not_its_user(node, cid):
    key, s3 = add_key(node, cid, "--expires", "2999-01-01T00:00:00Z", "--description", "for CI")
    for words, works in [
        (["user", "rotate", cid.name], True),
        (["key", "disable", key], False),
        (["user", "enable", cid.name], False),
        (["key", "enable", key], True),
        (["user", "disable", cid.name], False),
        (["user", "enable", cid.name], True),
    ]:
        command(node, *words)
        assert is_allowed(s3.list_buckets) == works, words
    shown = command(node, "key", "show", key)
    assert (shown["expires"], shown["description"]) == ("2999-01-01T00:00:00.000Z", "for CI")
    command(node, "user", "rotate", cid.name, "--access-key", key, status=1)
    other, second = add_key(node, cid)
    command(node, "key", "remove", other)
    assert failure(second.list_buckets) == UNKNOWN_KEY
    command(node, "user", "delete", cid.name)
    assert failure(s3.list_buckets) == UNKNOWN_KEY


def test_a_new_user_or_group_of_an_old_name_inherits_nothing(node, cid, give, name, tmp_path):
    path = policy_file(tmp_path, rule("Allow", "s3:*"))
    give(cid, rule("Allow", "s3:*"))
    command(node, "group", "create", name)
    command(node, "group", "add", name, cid.name)
    command(node, "policy", "put", name, path)
    for holder in [["--user", cid.name], ["--group", name]]:
        command(node, "policy", "attach", name, *holder)
        command(node, "policy", "put", "inline", path, *holder)
    for kind, old in [("user", cid.name), ("group", name)]:
        command(node, kind, "delete", old)
        command(node, kind, "create", old)
        shown = command(node, kind, "show", old)
        assert shown["policies"] == shown["inline_policies"] == []
        assert shown["groups" if kind == "user" else "members"] == []
        command(node, "policy", "delete", "inline", f"--{kind}", old, status=1)
    command(node, "policy", "delete", name)


def test_a_confined_user_has_only_what_the_operator_gives(node, ann, cid, give, name):
    bucket = ann.new_bucket()
    ann.set_policy(bucket, statement("Allow", "s3:GetObject"))
    command(node, "user", "confine", cid.name)
    give(cid, rule("Allow", "s3:CreateBucket", name))
    cid.s3.create_bucket(Bucket=name)
    assert failure(cid.s3.list_objects, Bucket=name) == DENIED
    node.wire.ok("DELETE", f"/{name}")
    assert not reads(cid.s3, bucket)
    command(node, "user", "release", cid.name)
    assert reads(cid.s3, bucket)


@pytest.mark.parametrize(
    "faulty, complaint",
    [
        (statement("Allow", "s3:*"), "has no Principal"),
        (rule("Allow", "admin:*"), "admin:*"),
        (rule("Deny", "s3:*", "*", {"Null": {"aws:TagKeys": True}}), "aws:TagKeys"),
        (rule("Allow", "s3:*", "x" * 40000), "at most 32768 bytes"),
    ],
)
def test_a_policy_that_is_not_understood_is_refused(node, name, tmp_path, faulty, complaint):
    refusal = command(node, "policy", "put", name, policy_file(tmp_path, faulty), status=1)
    assert refusal["code"] == "MalformedPolicy" and complaint in refusal["message"]


def test_a_change_on_one_node_holds_on_the_next(cluster, tmp_path):
    first, second = cluster.grow(2)
    first.make_bucket()
    first.put("/data/key", b"x")
    pair = first.admin_json("user", "create", "ann")
    s3 = s3_client(second.url, pair["access_key"], pair["secret_key"])
    for effect in ["Allow", "Deny", "Allow"]:
        path = policy_file(tmp_path, rule(effect, "s3:GetObject"))
        first.admin_json("policy", "put", "own", path, "--user", "ann")
        assert reads(s3, "data") == (effect == "Allow")
