"""A user with an account of its own manages a team, whose members never get more than it has."""

import pytest
from access import DENIED, failure, statement
from iam import ALL_OF_IAM, INVALID, NO_ENTITY, Keys, allow, deny, document, fresh, new_account
from iam import operators_user, trusts
from identities import bucket_names, command, is_allowed


@pytest.fixture(scope="module")
def root(node):
    return Keys(node)


@pytest.fixture
def team(node):
    return new_account(node)


@pytest.fixture(scope="module")
def rival(node):
    return new_account(node)


def set_policy(owner, bucket, *statements):
    owner.s3.put_bucket_policy(Bucket=bucket, Policy=document(*statements))


def test_only_a_user_with_an_account_manages_identities(node, team):
    assert failure(operators_user(node).iam.create_user, UserName=fresh()) == DENIED
    who = team.sts.get_caller_identity()
    assert (who["Account"], who["Arn"]) == (team.account, f"arn:aws:iam::{team.account}:root")
    assert command(node, "user", "open-account", team.name)["account"] == team.account
    member = team.new_user()
    assert member.arn == f"arn:aws:iam::{team.account}:user/{member.name}"
    stored = f"{team.account}:{member.name}"
    assert command(node, "user", "open-account", stored, status=1)["code"] == "InvalidArgument"


def test_accounts_do_not_see_each_other(root, team, rival):
    name = fresh()
    users = [owner.new_user(UserName=name) for owner in [root, team, rival]]
    assert len({user.sts.get_caller_identity()["UserId"] for user in users}) == 3
    assert [user["UserName"] for user in team.iam.list_users()["Users"]] == [name]
    assert failure(team.iam.create_access_key, UserName=rival.name) == NO_ENTITY
    assert failure(root.iam.get_user, UserName=f"{team.account}:{name}") == INVALID
    assert failure(team.iam.get_access_key_last_used, AccessKeyId=users[0].access_key) == NO_ENTITY
    for owner in [root, rival]:
        policy = owner.new_policy(allow("*"))
        assert failure(team.iam.attach_user_policy, UserName=name, PolicyArn=policy) == DENIED


def test_a_member_gets_no_more_than_its_holder(node, root, team):
    own, granted, foreign = team.new_bucket(), root.new_bucket(), root.new_bucket()
    member, idle = team.new_user(allow("*")), team.new_user()
    session = member.assume(team.new_role(trusts(member.arn), allow("*")))
    command(node, "bucket", "allow", granted, team.name, "read-only")
    for caller in [member, session]:
        assert caller.writes(own) and caller.reads(granted)
        assert not caller.writes(granted) and not caller.reads(foreign)
        assert bucket_names(caller.s3) == sorted([own, granted])
    assert not idle.reads(own) and not idle.reads(granted)
    root.give(team.name, deny("s3:PutObject"))
    assert not member.writes(own) and member.reads(own)
    command(node, "user", "disable", team.name)
    assert failure(member.s3.list_buckets) == (403, "InvalidAccessKeyId")


def test_a_members_bucket_is_its_holders(node, team):
    member = team.new_user(allow("s3:*"))
    bucket = member.new_bucket()
    assert bucket_names(team.s3) == [bucket]
    member.s3.head_bucket(Bucket=bucket, ExpectedBucketOwner=team.account)
    command(node, "user", "set", team.name, "--no-create-buckets")
    assert failure(member.s3.create_bucket, Bucket=fresh()) == DENIED


def test_another_owners_bucket_needs_both_sides(team, rival):
    own, foreign = team.new_bucket(), rival.new_bucket()
    able, idle = team.new_user(allow("s3:*")), team.new_user()
    for who in [team.account, team.name, [able.arn, idle.arn]]:
        for owner, bucket in [(team, own), (rival, foreign)]:
            set_policy(owner, bucket, statement("Allow", "s3:GetObject", who=who))
        assert able.reads(foreign) and not idle.reads(foreign) and not able.writes(foreign)
        assert idle.reads(own) == isinstance(who, list)
    denial = statement("Deny", "s3:*", who=team.account)
    set_policy(rival, foreign, statement("Allow", "s3:*"), denial)
    assert not able.reads(foreign) and not team.reads(foreign)


def test_a_member_cannot_pass_for_another_by_its_name_or_tags(root, team):
    bucket, victim = root.new_bucket(), root.new_user()
    double = team.new_user(allow("*"), UserName=victim.name, Tags=[{"Key": "rank", "Value": "top"}])
    home = f"{bucket}/home/${{aws:username}}/*"
    by_name = {"StringEquals": {"aws:username": victim.name}}
    conditions = [by_name, {"ArnEquals": {"aws:PrincipalArn": victim.arn}}]
    conditions += [{"StringEquals": {"aws:PrincipalTag/rank": "top"}}]
    set_policy(
        root,
        bucket,
        statement("Allow", "s3:*", who=victim.arn),
        statement("Allow", "s3:*", home),
        *(statement("Allow", "s3:*", condition=condition) for condition in conditions),
    )
    root.give(team.name, allow("s3:*", f"arn:aws:s3:::{home}"))
    assert not double.writes(bucket, f"home/{victim.name}/x")
    assert double.writes(bucket, f"home/{team.name}/x") and victim.writes(bucket)
    assert not is_allowed(double.assume, root.new_role(trusts("*", condition=by_name)))


def test_a_role_of_another_account_needs_both_sides(team, rival):
    bucket, member = rival.new_bucket(), team.new_user()
    role = rival.new_role(trusts(member.arn), allow("s3:*"))
    assert not is_allowed(member.assume, role)
    team.give(member.name, allow("sts:AssumeRole", role["Arn"]))
    assert member.assume(role).reads(bucket)


def test_the_operator_cannot_mix_accounts_by_mistake(node, team):
    outsider = operators_user(node)
    team.iam.create_group(GroupName="crew")
    policy = team.new_policy(allow("s3:GetObject"), PolicyName="mine")
    team.iam.attach_group_policy(GroupName="crew", PolicyArn=ALL_OF_IAM)
    for words in [
        ["group", "add", f"{team.account}:crew", outsider.name],
        ["policy", "attach", f"{team.account}:mine", "--user", outsider.name],
    ]:
        assert "account" in command(node, *words, status=1)["message"]
    assert command(node, "user", "delete", team.name, status=1)["code"] == "DeleteConflict"
    command(node, "group", "delete", f"{team.account}:crew")
    team.iam.delete_policy(PolicyArn=policy)
    command(node, "user", "delete", team.name)
