"""What the audit trail says of sessions and of calls to IAM."""

from iam import Keys, allow, trusts
from identities import command
from trail import entries, fields


def test_a_user_and_its_key_are_found_behind_a_chain_of_roles(node):
    root = Keys(node)
    user, other = root.new_user(), root.new_user()
    bucket = root.new_bucket()
    first = root.new_role(trusts([user.arn, other.arn]))
    second = root.new_role(trusts(first["Arn"]), allow("s3:*"))
    user.assume(first).assume(second).s3.delete_object(Bucket=bucket, Key="key")
    other.assume(first).assume(second, RoleSessionName=user.name).writes(bucket)

    (entry,) = entries(node, "--user", user.name)
    assert fields([entry], "key", "effect") == [("key", "deleted")]
    assert entries(node, "--user", entry["session"].split()[2]) == [entry]
    assert entries(node, "--access-key", user.access_key) == [entry]
    assert entries(node, "--access-key", entry["access_key"]) == [entry]


def test_a_rule_cannot_pass_for_a_session(node, s3, bucket):
    s3.put_object(Bucket=bucket, Key="key")
    rule = {"ID": "job of framed with KEY", "Status": "Enabled", "Filter": {}}
    rules = [rule | {"Expiration": {"Date": "2020-01-01"}}]
    s3.put_bucket_lifecycle_configuration(Bucket=bucket, LifecycleConfiguration={"Rules": rules})
    command(node, "lifecycle", "run")
    assert entries(node, "--match", "of framed with")
    assert not entries(node, "--user", "framed")


def test_long_tags_neither_show_nor_hide_whose_they_are(node):
    root = Keys(node)
    tags = [{"Key": f"key-{number}", "Value": "private" * 30} for number in range(10)]
    name = root.new_user(Tags=tags[:5], Path="/team/").name
    root.iam.tag_user(UserName=name, Tags=tags[5:])
    created, _, tagged = fields(entries(node, "--match", f"UserName={name}"), "operation", "detail")
    assert created == ("iam:CreateUser", f"UserName={name} Path=/team/")
    assert tagged == ("iam:TagUser", f"UserName={name}")
