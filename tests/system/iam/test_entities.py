"""Users, keys, groups and policies through IAM, and the same ones through `talus admin`."""

import json
import re
from urllib.parse import urlencode

import pytest
from access import DENIED, failure, statement
from botocore.exceptions import ClientError
from iam import ALL_OF_IAM, ALL_OF_S3, IN_USE, INVALID, MALFORMED, NO_ENTITY, ROOT_ACCOUNT, Keys
from iam import allow, deny, document, fresh, operators_user, trusts
from identities import bucket_names, command, is_allowed, policy_file
from node import ROOT, talus, wait_until
from trail import entries

FORM = {"content-type": "application/x-www-form-urlencoded"}


@pytest.fixture(scope="module")
def root(node):
    return Keys(node)


def listed(client, operation, field, name, **arguments):
    pages = client.get_paginator(operation).paginate(PaginationConfig={"PageSize": 2}, **arguments)
    return [entry[name] if name else entry for page in pages for entry in page[field]]


def test_a_user_has_nothing_until_a_policy_gives_it(root):
    bucket = root.new_bucket()
    user = root.new_user()
    group = fresh()
    policy = root.new_policy(allow(["s3:GetObject", "s3:ListBucket"], f"arn:aws:s3:::{bucket}*"))
    root.iam.create_group(GroupName=group)
    assert failure(user.s3.list_buckets) == failure(user.iam.get_user) == DENIED
    assert failure(user.s3.create_bucket, Bucket=fresh()) == DENIED
    assert failure(user.s3.create_bucket, Bucket=bucket) == DENIED
    member = {"GroupName": group, "UserName": user.name}
    for call, arguments, is_open in [
        (root.iam.add_user_to_group, member, False),
        (root.iam.attach_group_policy, {"GroupName": group, "PolicyArn": policy}, True),
        (root.iam.remove_user_from_group, member, False),
        (root.iam.attach_user_policy, {"UserName": user.name, "PolicyArn": policy}, True),
    ]:
        call(**arguments)
        assert user.reads(bucket) == is_open, arguments
    assert bucket_names(user.s3) == [bucket]
    holders = root.iam.list_entities_for_policy(PolicyArn=policy)
    assert holders["PolicyUsers"][0]["UserName"] == user.name
    assert holders["PolicyGroups"][0]["GroupName"] == group


def test_iam_and_the_admin_commands_see_one_model(node, root):
    old, new = operators_user(node), root.new_user()
    bucket = root.new_bucket()
    assert {old.name, new.name} <= set(listed(root.iam, "list_users", "Users", "UserName"))
    assert {old.name, new.name} <= {row["name"] for row in command(node, "user", "list")["users"]}
    root.iam.attach_user_policy(UserName=old.name, PolicyArn=ALL_OF_S3)
    command(node, "bucket", "allow", bucket, new.name, "read-only")
    assert old.writes(bucket) and new.reads(bucket) and not new.writes(bucket)
    assert old.sts.get_caller_identity()["Arn"] == old.arn
    root.iam.update_access_key(UserName=old.name, AccessKeyId=old.access_key, Status="Inactive")
    assert not command(node, "key", "show", old.access_key)["enabled"] and not old.reads(bucket)
    command(node, "user", "delete", new.name)
    assert failure(root.iam.get_user, UserName=new.name) == NO_ENTITY


def test_what_a_user_creates_belongs_to_root(node, root):
    user = root.new_user(allow(["s3:CreateBucket", "s3:PutObject"]))
    bucket = user.new_bucket()
    assert root.s3.get_bucket_acl(Bucket=bucket)["Owner"]["ID"] == "root"
    assert not user.reads(bucket)
    root.s3.head_bucket(Bucket=bucket, ExpectedBucketOwner=ROOT_ACCOUNT)


def test_ls_shows_what_may_be_listed_and_not_what_is_public(root, ann):
    user = root.new_user()
    named, by_acl, public, other = (ann.new_bucket() for _ in range(4))
    ann.set_policy(named, statement("Allow", "s3:ListBucket", named, who=user.arn))
    ann.s3.put_bucket_acl(Bucket=by_acl, GrantRead=f'id="{user.name}"')
    ann.set_policy(public, statement("Allow", "s3:ListBucket", public))
    ann.s3.put_bucket_acl(Bucket=public, ACL="public-read")
    assert bucket_names(user.s3) == sorted([named, by_acl])
    root.give(user.name, allow("s3:ListAllMyBuckets"))
    assert other in bucket_names(user.s3)


def test_a_refusal_names_the_kind_of_policy_and_not_whether_the_key_exists(root):
    bucket = root.new_bucket()
    user = root.new_user()

    def words():
        said = set()
        for key in ["key", "missing"]:
            with pytest.raises(ClientError) as caught:
                user.s3.get_object(Bucket=bucket, Key=key)
            said.add(caught.value.response["Error"]["Message"])
        assert len(said) == 1
        return said.pop()

    assert "no identity policy, bucket policy, grant or ACL allows s3:GetObject" in words()
    root.give(user.name, allow("s3:GetObject"), deny("s3:GetObject"))
    assert "denied by an identity policy" in words()
    root.give(user.name, allow("s3:GetObject"))
    boundary = root.new_policy(allow("s3:PutObject"))
    root.iam.put_user_permissions_boundary(UserName=user.name, PermissionsBoundary=boundary)
    assert "the permissions boundary does not allow" in words()
    root.s3.put_bucket_policy(Bucket=bucket, Policy=document(statement("Deny", "s3:*")))
    assert "denied by the bucket's policy" in words()


def test_variables_take_the_name_and_the_tags(root):
    bucket = root.new_bucket()
    paths = ["home/${aws:username}/*", "team/${aws:PrincipalTag/Team, 'none'}/*"]
    rule = allow("s3:PutObject", [f"arn:aws:s3:::{bucket}/{path}" for path in paths])
    tagged = root.new_user(rule, Tags=[{"Key": "team", "Value": "red"}])
    plain = root.new_user(rule)
    keys = [f"home/{tagged.name}/x", f"home/{plain.name}/x", "team/red/x", "team/none/x"]
    assert [tagged.writes(bucket, key) for key in keys] == [True, False, True, False]
    assert [plain.writes(bucket, key) for key in keys] == [False, True, False, True]
    root.iam.untag_user(UserName=tagged.name, TagKeys=["TEAM"])
    assert not tagged.writes(bucket, "team/red/x")


def table_of_operations():
    return re.findall(
        r'\{"iam:(\w+)",\s+\w+,\s+\w+,\s+(\w+),\s+"([^;]*?)",\s+(\S+)\}', operations()
    )


def operations():
    return re.sub(r'"\s+"', "", (ROOT / "s3api/iam/operations.c").read_text())


class Subjects:
    """One entity of each kind, and arguments with which every operation gets to its checks."""

    def __init__(self, root):
        self.root = root
        self.user = root.new_user()
        self.role = root.new_role(trusts(self.user.arn))["RoleName"]
        self.group = root.iam.create_group(GroupName=fresh())["Group"]["GroupName"]
        self.policy = root.new_policy(allow("s3:GetObject"))
        provider = root.iam.create_open_id_connect_provider(Url=f"https://{fresh()}.test")
        self.values = {
            "UserName": self.user.name,
            "GroupName": self.group,
            "RoleName": self.role,
            "PolicyName": "own",
            "PolicyArn": self.policy,
            "PermissionsBoundary": self.policy,
            "OpenIDConnectProviderArn": provider["OpenIDConnectProviderArn"],
            "Url": f"https://{fresh()}.test",
            "AccessKeyId": self.user.access_key,
            "Status": "Inactive",
            "VersionId": "v1",
            "ClientID": "client",
            "PolicyDocument": document(allow("s3:*")),
            "AssumeRolePolicyDocument": document(trusts("*")),
        }

    def call(self, keys, operation, parameters, **changed):
        names = {api: method for method, api in keys.iam.meta.method_to_api_mapping.items()}
        values = self.values | changed
        given = {name: values[name] for name in parameters.split() if name in values}
        return getattr(keys.iam, names[operation])(**given)


def test_every_operation_needs_its_own_permission(root):
    """All other permissions together do not stand in for it."""
    subjects = Subjects(root)
    caller = root.new_user()
    table = table_of_operations()
    assert len(table) == operations().count('{"iam:') > 80
    for operation, _, parameters, other in table:
        action = f"iam:{operation}" if other == "NULL" else other.strip('"')
        root.give(caller.name, {"Effect": "Allow", "NotAction": action, "Resource": "*"})
        with pytest.raises(ClientError, match=f"no identity policy allows {action} on"):
            subjects.call(caller, operation, parameters)


def test_every_change_is_in_the_audit_trail_without_a_secret(new_node):
    node = new_node().start()
    subjects = Subjects(Keys(node))
    rows = {
        name: parameters
        for name, effect, parameters, _ in table_of_operations()
        if effect != "READS"
    }
    tags = {"Tags": [{"Key": "a", "Value": "b"}], "TagKeys": ["a"]}
    changes = {
        "UpdateUser": {"NewPath": "/p/"},
        "UpdateGroup": {"NewPath": "/p/"},
        "UpdateRole": {"MaxSessionDuration": 7200},
        "UpdateRoleDescription": {"Description": "words"},
        "UpdateAssumeRolePolicy": {"PolicyDocument": document(trusts("*"))},
        "UpdateOpenIDConnectProviderThumbprint": {"ThumbprintList": ["a" * 40]},
        "SetDefaultPolicyVersion": {"VersionId": "v2"},
    }
    made = {"CreateUser", "CreateGroup", "CreateRole", "CreatePolicy", "CreateAccessKey"}
    made |= {"CreateOpenIDConnectProvider"}
    last = ["DeleteUser", "DeleteGroup", "DeleteRole", "DeletePolicy"]
    last += ["DeleteOpenIDConnectProvider"]
    undoing = ("Delete", "Detach", "Remove", "Untag")
    middle = [name for name in rows if name not in made and name not in last]
    for name in sorted(middle, key=lambda name: name.startswith(undoing)) + last:
        subjects.call(subjects.root, name, rows[name], **tags, **changes.get(name, {}))
    found = entries(node, "--match", "iam:")
    assert {entry["operation"] for entry in found} == {f"iam:{name}" for name in rows}
    assert all(entry["user"] == "root" and entry["detail"] for entry in found)
    assert subjects.user.keys[1] not in json.dumps(found)
    node.stop()
    assert talus("fsck", "--data", node.folder).returncode == 0


def test_a_user_manages_its_own_keys_and_no_others(root):
    own = allow("iam:*AccessKey*", "arn:aws:iam::*:user/${aws:username}")
    user, other = root.new_user(own), root.new_user()
    added = user.iam.create_access_key()["AccessKey"]["AccessKeyId"]
    keys = listed(user.iam, "list_access_keys", "AccessKeyMetadata", "AccessKeyId")
    assert keys == sorted([added, user.access_key])
    assert failure(user.iam.create_access_key, UserName=other.name) == DENIED
    assert failure(user.iam.delete_access_key, AccessKeyId=other.access_key) == NO_ENTITY
    assert failure(user.iam.get_access_key_last_used, AccessKeyId=other.access_key) == DENIED
    assert failure(user.iam.get_user, UserName="nobody") == DENIED


def test_a_narrowed_key_cannot_make_a_wider_one(node, root, tmp_path):
    user = root.new_user(allow("*"))
    narrow = policy_file(tmp_path, allow("s3:*"))
    pair = command(node, "key", "add", user.name, "--policy", narrow)
    narrowed = Keys(node, pair["access_key"], pair["secret_key"])
    with pytest.raises(ClientError, match="the access key's policy does not allow"):
        narrowed.iam.create_access_key()


def test_a_delegate_makes_users_only_within_a_boundary(root):
    bucket = root.new_bucket()
    boundary = root.new_policy(allow("s3:GetObject"))
    bound = {"StringEquals": {"iam:PermissionsBoundary": boundary}}
    below = "arn:aws:iam::*:user/team/*"
    lead = root.new_user(
        allow(["iam:CreateUser", "iam:PutUserPolicy"], below, bound),
        allow("iam:CreateAccessKey", below),
    )
    for settings in [{"Path": "/team/"}, {"PermissionsBoundary": boundary}]:
        assert failure(lead.iam.create_user, UserName=fresh(), **settings) == DENIED
    assert not is_allowed(lead.give, lead.name, allow("*"))
    made = lead.new_user(allow("*"), Path="/team/", PermissionsBoundary=boundary)
    assert made.reads(bucket) and not made.writes(bucket)
    assert failure(made.iam.delete_user_permissions_boundary, UserName=made.name) == DENIED
    assert failure(root.iam.delete_policy, PolicyArn=boundary) == IN_USE


def test_a_key_shows_its_last_use(node, root):
    user = root.new_user()

    def use():
        return root.iam.get_access_key_last_used(AccessKeyId=user.access_key)["AccessKeyLastUsed"]

    assert use()["ServiceName"] == "N/A"
    assert failure(Keys(node, user.access_key, "wrong").s3.list_buckets)[0] == 403
    user.sts.get_caller_identity()
    wait_until(lambda: "LastUsedDate" in use(), "the use is recorded")
    assert use()["ServiceName"] == "sts"
    assert command(node, "key", "show", user.access_key)["last_used"]


def test_versions_of_a_policy(root):
    bucket = root.new_bucket()
    user = root.new_user()
    at = {"PolicyArn": root.new_policy(allow("s3:GetObject"))}
    root.iam.attach_user_policy(UserName=user.name, **at)
    writing = document(allow("s3:PutObject"))
    for _ in range(4):
        root.iam.create_policy_version(PolicyDocument=writing, **at)
    refusal = failure(root.iam.create_policy_version, PolicyDocument=writing, **at)
    assert refusal == (409, "LimitExceeded") and user.reads(bucket)
    root.iam.set_default_policy_version(VersionId="v3", **at)
    assert user.writes(bucket) and not user.reads(bucket)
    assert failure(root.iam.delete_policy_version, VersionId="v3", **at) == IN_USE
    first = root.iam.get_policy_version(VersionId="v1", **at)["PolicyVersion"]
    assert first["Document"]["Statement"] == [allow("s3:GetObject")]
    root.iam.delete_policy_version(VersionId="v5", **at)
    root.iam.create_policy_version(PolicyDocument=writing, SetAsDefault=True, **at)
    versions = listed(root.iam, "list_policy_versions", "Versions", "VersionId", **at)
    assert versions == ["v1", "v2", "v3", "v4", "v6"]
    assert failure(root.iam.delete_policy, PolicyArn=ALL_OF_IAM) == DENIED


def test_a_renamed_user_keeps_its_own_and_inherits_nothing(node, root, ann):
    granted, named = root.new_bucket(), ann.new_bucket()
    user, earlier = root.new_user(allow("s3:PutObject")), root.new_user()
    ann.set_policy(named, statement("Allow", "s3:GetObject", who=earlier.arn))
    command(node, "user", "delete", earlier.name)
    command(node, "bucket", "allow", granted, user.name, "read-only")
    before = user.sts.get_caller_identity()["UserId"]
    root.iam.update_user(UserName=user.name, NewUserName=earlier.name)
    after = user.sts.get_caller_identity()
    assert (after["UserId"], after["Arn"]) == (before, earlier.arn)
    assert user.reads(granted) and user.writes(granted) and not user.reads(named)
    old = operators_user(node)
    assert failure(root.iam.update_user, UserName=old.name, NewUserName=fresh()) == INVALID


def test_names_are_the_same_in_any_case_and_are_listed_in_pages(root):
    start = fresh()
    names = [f"{start}-{end}" for end in ["a", "B", "c", "D", "e"]]
    for name in reversed(names):
        root.iam.create_group(GroupName=name, Path=f"/{start}/<&>/")
    assert listed(root.iam, "list_groups", "Groups", "GroupName", PathPrefix=f"/{start}") == names
    assert failure(root.iam.create_group, GroupName=names[0].upper())[1] == "EntityAlreadyExists"
    assert root.iam.get_group(GroupName=names[1].upper())["Group"]["Path"] == f"/{start}/<&>/"


@pytest.mark.parametrize(
    "operation, arguments, wanted",
    [
        ("create_user", {"UserName": "root"}, INVALID),
        ("create_user", {"UserName": "000000000007"}, INVALID),
        ("create_user", {"UserName": "a b"}, INVALID),
        ("create_user", {"UserName": "a", "Path": "p"}, INVALID),
        ("create_user", {"UserName": "a", "Tags": [{"Key": "aws:x", "Value": ""}]}, INVALID),
        ("create_access_key", {}, INVALID),
        ("list_users", {"MaxItems": 1001}, INVALID),
        ("create_policy", {"PolicyName": "p", "PolicyDocument": "{"}, MALFORMED),
        (
            "create_policy",
            {"PolicyName": "p", "PolicyDocument": document(deny("iam:Getuse"))},
            MALFORMED,
        ),
        (
            "create_role",
            {"RoleName": "r", "AssumeRolePolicyDocument": document(trusts("no-one"))},
            MALFORMED,
        ),
        ("create_login_profile", {"UserName": "a", "Password": "b"}, (400, "InvalidAction")),
    ],
)
def test_bad_calls_are_refused_by_name(root, operation, arguments, wanted):
    assert failure(getattr(root.iam, operation), **arguments) == wanted


def test_a_call_needs_a_signature_over_its_body(node, root):
    name = fresh()
    body = urlencode({"Action": "CreateUser", "UserName": name})
    assert node.wire.send("POST", "/", FORM, body.encode()).status == 403
    iam = root.client("iam")

    def swap(request, **_):
        request.body = request.body.replace("x" * len(name), name)

    iam.meta.events.register("before-send", swap)
    assert failure(iam.create_user, UserName="x" * len(name)) == (403, "SignatureDoesNotMatch")
    assert failure(root.iam.get_user, UserName=name) == NO_ENTITY
    assert failure(Keys(node, "unknown").iam.list_users) == (403, "InvalidClientTokenId")
