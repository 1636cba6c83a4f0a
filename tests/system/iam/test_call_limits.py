"""What a call of IAM or STS refuses, and what its answers keep to themselves."""

import pytest
from access import DENIED, failure
from botocore.exceptions import ClientError
from iam import ALL_OF_S3, INVALID, MALFORMED, ROOT_ACCOUNT, Keys, allow, deny, document, fresh
from iam import new_account, operators_user, trusts
from identities import command, is_allowed
from trail import entries


@pytest.fixture
def root(node):
    return Keys(node)


@pytest.fixture
def team(node):
    return new_account(node)


def message_of(call, **arguments):
    with pytest.raises(ClientError) as caught:
        call(**arguments)
    return caught.value.response["Error"]["Message"]


def test_a_refusal_is_the_same_for_what_exists_and_what_does_not(node, root):
    stranger, user = operators_user(node), root.new_user(Path="/hidden/")
    role = root.new_role(trusts(user.arn), Path="/hidden/")["RoleName"]
    roles = [{"Arn": f"arn:aws:iam::{ROOT_ACCOUNT}:role/{name}"} for name in [role, fresh()]]
    for call, parameter, values in [
        (stranger.iam.get_user, "UserName", [user.name, fresh()]),
        (stranger.iam.get_access_key_last_used, "AccessKeyId", [user.access_key, fresh()]),
        (stranger.assume, "role", roles),
    ]:
        assert len({message_of(call, **{parameter: value}) for value in values}) == 1


def test_a_holders_key_that_expires_makes_none_that_lasts(node, team):
    pair = command(node, "key", "add", team.name, "--expires", "2100-01-01T00:00:00Z")
    lent = Keys(node, pair["access_key"], pair["secret_key"])
    assert failure(lent.iam.create_access_key) == DENIED
    assert failure(lent.iam.create_user, UserName=fresh()) == DENIED
    assert lent.reads(team.new_bucket()) and lent.assume(team.new_role(trusts(team.account)))


def test_a_deny_can_keep_a_user_from_the_roles_of_other_accounts(root, team):
    elsewhere = {"StringNotEquals": {"aws:ResourceAccount": ROOT_ACCOUNT}}
    user = root.new_user(allow("sts:AssumeRole"), deny("sts:AssumeRole", condition=elsewhere))
    assert user.assume(root.new_role(trusts(user.arn)))
    assert not is_allowed(user.assume, team.new_role(trusts(user.arn)))


@pytest.mark.parametrize("key", ["aws:ResourceTag/kind", "sts:ExternalId"])
def test_a_key_of_calls_is_refused_where_only_s3_would_need_it(root, key):
    condition = {"StringEquals": {key: "secret"}}
    text = document(deny("s3:GetObject", condition=condition))
    assert failure(root.iam.create_policy, PolicyName=fresh(), PolicyDocument=text) == MALFORMED
    assert root.new_policy(deny(["iam:TagUser", "sts:AssumeRole"], condition=condition))


@pytest.mark.parametrize(
    "issuer, operator, claim, value",
    [
        ("gitlab.com", "StringEquals", "oaud", "talus"),
        ("gitlab.com", "StringLike", "sub", "*"),
        ("gitlab.com", "Null", "sub", "false"),
        ("gitlab.com/", "StringEquals", "aud", "talus"),
    ],
)
def test_a_role_cannot_trust_all_customers_of_a_public_issuer(root, issuer, operator, claim, value):
    def trust(operator, claim, value):
        provider = f"arn:aws:iam::{ROOT_ACCOUNT}:oidc-provider/{issuer}"
        made = trusts("", "sts:AssumeRoleWithWebIdentity", {operator: {f"{issuer}:{claim}": value}})
        return made | {"Principal": {"Federated": provider}}

    assert failure(root.new_role, trust=trust(operator, claim, value)) == MALFORMED
    assert root.new_role(trust("StringLike", "sub", "project_path:acme/*"))


def test_only_a_list_has_members(root):
    def add_member(params, **_):
        params["body"]["Policy.1"] = document(allow("s3:GetObject"))

    role = root.new_role(trusts(ROOT_ACCOUNT))
    root.sts.meta.events.register("before-call.sts.AssumeRole", add_member)
    assert failure(root.assume, role=role) == INVALID


def test_long_tags_do_not_push_a_name_out_of_the_audit_trail(node, root):
    name = fresh()
    root.iam.create_user(UserName=name, Tags=[{"Key": key, "Value": "v" * 256} for key in "abcde"])
    assert any(f"UserName={name}" in (entry["detail"] or "") for entry in entries(node))


def test_an_account_sees_only_its_own_uses_of_a_built_in_policy(root, team):
    root.iam.attach_user_policy(UserName=root.new_user().name, PolicyArn=ALL_OF_S3)
    assert team.iam.list_policies(OnlyAttached=True)["Policies"] == []
    team.iam.attach_user_policy(UserName=team.new_user().name, PolicyArn=ALL_OF_S3)
    assert team.iam.get_policy(PolicyArn=ALL_OF_S3)["Policy"]["AttachmentCount"] == 1


@pytest.mark.parametrize("name", ["n" * 100_000, "é" * 300, "n" + "é" * 300], ids=len)
def test_a_long_name_is_refused_in_well_formed_xml(root, name):
    arn = f"arn:aws:iam::{ROOT_ACCOUNT}:role/{name}"
    assert failure(root.iam.delete_user, UserName=name)[1] in ["NoSuchEntity", "ValidationError"]
    assert failure(root.assume, role={"Arn": arn})[1] in ["NoSuchEntity", "ValidationError"]


def test_a_caller_with_too_much_policy_is_refused_until_some_is_detached(team):
    bucket = team.new_bucket()
    user = team.new_user(allow("s3:*"))
    group = {"GroupName": fresh()}
    team.iam.create_group(**group)
    team.iam.add_user_to_group(**group, UserName=user.name)
    large = allow("s3:GetObject", [f"arn:aws:s3:::{'x' * 60}/{n:0>900}" for n in range(32)])
    for _ in range(17):
        arn = team.new_policy(large)
        assert user.reads(bucket)
        team.iam.attach_user_policy(UserName=user.name, PolicyArn=arn)
        team.iam.attach_group_policy(**group, PolicyArn=arn)
    assert "over 1 MiB" in message_of(user.s3.get_object, Bucket=bucket, Key="key")
    team.iam.detach_group_policy(**group, PolicyArn=arn)
    assert user.reads(bucket)
