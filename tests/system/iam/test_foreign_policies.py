"""What the policies of one account can give to, and withhold from, the callers of another."""

import pytest
from access import statement
from iam import Keys, allow, document, new_account, operators_user, trusts
from identities import command, is_allowed

EVERYTHING = statement("Allow", "s3:*")


@pytest.fixture
def root(node):
    return Keys(node)


@pytest.fixture
def team(node):
    return new_account(node)


def set_policy(owner, bucket, *statements):
    owner.s3.put_bucket_policy(Bucket=bucket, Policy=document(*statements))


def test_a_holder_cannot_escape_a_condition_through_a_member(root, team):
    bucket, member = root.new_bucket(), team.new_user(allow("*"))
    for operator, key, value in [
        ("Equals", "aws:username", team.name),
        ("Equals", "aws:PrincipalAccount", team.name),
        ("Equals", "aws:PrincipalArn", team.arn),
        ("Like", "aws:userid", "o-*"),
    ]:
        denial = statement("Deny", "s3:*", condition={f"String{operator}": {key: value}})
        others = statement("Allow", "s3:*", condition={f"StringNot{operator}": {key: value}})
        for statements in [(EVERYTHING, denial), (others,)]:
            set_policy(root, bucket, *statements)
            assert not team.reads(bucket) and not member.reads(bucket), statements


def test_a_member_cannot_be_named_to_fit_a_wildcard(root, team):
    bucket, member = root.new_bucket(), team.new_user(allow("*"), UserName="db-admin")
    for key, value in [("username", "*-admin"), ("PrincipalArn", "arn:aws:iam::*:user/db-admin")]:
        condition = {"StringLike": {f"aws:{key}": value}}
        set_policy(root, bucket, statement("Allow", "s3:*", condition=condition))
        assert not member.reads(bucket)
        assert not is_allowed(member.assume, root.new_role(trusts("*", condition=condition)))


def test_a_condition_that_names_the_account_can_single_out_a_member(root, team):
    bucket, role = root.new_bucket(), team.new_role(trusts(team.account), allow("s3:*"))
    session = team.assume(role)
    for key, value in [("aws:PrincipalArn", role["Arn"]), ("aws:userid", role["RoleId"] + ":*")]:
        only = statement("Allow", "s3:*", condition={"StringLike": {key: value}})
        no_other = statement("Deny", "s3:*", condition={"StringNotLike": {key: value}})
        set_policy(root, bucket, only, no_other)
        assert session.reads(bucket) and not team.reads(bucket)


def test_only_a_bucket_of_its_own_account_outweighs_a_boundary(node, root, team):
    boundary = root.new_policy(allow("s3:PutBucketPolicy"))
    user = root.new_user(PermissionsBoundary=boundary)
    owner = operators_user(node, "--can-create-buckets")
    of_root, of_team, of_owner = root.new_bucket(), team.new_bucket(), owner.new_bucket()
    for limited in [team, owner]:
        root.iam.put_user_permissions_boundary(UserName=limited.name, PermissionsBoundary=boundary)
    naming = statement("Allow", "s3:*", who=[user.arn, team.name, owner.name])
    for keys, bucket in [(root, of_root), (team, of_team), (owner, of_owner)]:
        set_policy(keys, bucket, naming)
    assert user.reads(of_root) and not user.reads(of_team) and not user.reads(of_owner)
    assert not team.reads(of_root) and not team.reads(of_team) and not owner.reads(of_owner)


def test_a_policy_gives_nothing_to_an_account_that_is_opened_later(node, root, team):
    # The role, the next user and its account each take a serial.
    later = f"{int(team.account) + 3:012}"
    bucket, role = root.new_bucket(), root.new_role(trusts(later))
    set_policy(root, bucket, statement("Allow", "s3:*", who=later))
    holder = new_account(node)
    assert holder.account == later
    for keys in [holder, holder.new_user(allow("*"))]:
        assert not keys.reads(bucket) and not is_allowed(keys.assume, role)


def test_a_policy_from_before_all_users_ignores_the_account_of_a_user(new_node):
    """A policy of format 1 is stored in the same way."""
    root = Keys(new_node().start())
    bucket = root.new_bucket()
    by_arn = {"ArnEquals": {"aws:PrincipalArn": "arn:aws:iam::000011112222:user/ann"}}
    denial = statement("Deny", "s3:*", who="arn:aws:iam::000000000001:user/bob")
    set_policy(root, bucket, EVERYTHING, denial, statement("Deny", "s3:*", condition=by_arn))
    for name in ["ann", "bob", "eve"]:
        made = command(root.node, "user", "create", name)
        user = Keys(root.node, made["access_key"], made["secret_key"])
        assert user.reads(bucket) == (name == "eve")
