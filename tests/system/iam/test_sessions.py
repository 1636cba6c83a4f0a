"""Roles and temporary keys."""

import re
import time
from datetime import datetime, timedelta, timezone
from urllib.parse import urlsplit

import pytest
from access import DENIED, failure, statement
from backups import back_up, restore
from botocore.exceptions import ClientError
from clocks import start_with_clock
from forms import form_body, post
from iam import ALL_OF_S3, ENDED, INVALID, ROOT_ACCOUNT, Keys, allow, deny, document
from iam import operators_user, trusts
from identities import command, is_allowed, policy_file
from node import wait_until
from trail import entries

ACCOUNT_ARN = f"arn:aws:iam::{ROOT_ACCOUNT}:root"


@pytest.fixture(scope="module")
def root(node):
    return Keys(node)


@pytest.fixture(scope="module")
def data(root):
    return root.new_bucket()


@pytest.fixture
def user(root):
    return root.new_user()


@pytest.fixture
def role(root, user):
    return root.new_role(trusts(user.arn, "sts:*"), allow("s3:*"))


def refusal(session, bucket):
    return failure(session.s3.get_object, Bucket=bucket, Key="key")


def test_a_session_has_the_rights_of_its_role_and_not_of_its_user(node, root, user, role, data):
    root.give(user.name, allow("iam:ListUsers"))
    session = user.assume(role)
    assert session.reads(data) and not user.reads(data)
    assert failure(session.iam.list_users) == DENIED
    who = session.sts.get_caller_identity()
    assert (who["Arn"], who["UserId"]) == (session.arn, f"{role['RoleId']}:job")
    session.s3.put_object(Bucket=data, Key=user.name)
    [entry] = entries(node, "--bucket", data, "--key", user.name)
    assert (entry["user"], entry["access_key"]) == (f"role/{role['RoleName']}", session.access_key)
    assert re.fullmatch(rf"job of {user.name}#\d+ with {user.access_key}", entry["session"])


def test_who_may_assume_a_role(root, user):
    other = root.new_user()
    named, delegated = (root.new_role(trusts(who)) for who in [user.arn, ACCOUNT_ARN])
    missing = {"Arn": named["Arn"] + "x"}

    def may(caller):
        return [is_allowed(caller.assume, role) for role in [named, delegated, missing]]

    assert may(user) == [True, False, False]
    root.give(other.name, allow("sts:AssumeRole"))
    assert may(other) == [False, True, False]
    root.give(user.name, deny("sts:AssumeRole"))
    assert may(user) == [False, False, False]


def test_a_trust_policy_tests_the_external_id_the_name_and_the_tags(root, user):
    wanted = {"sts:ExternalId": "x7", "sts:RoleSessionName": "${aws:username}"}
    role = root.new_role(trusts(user.arn, condition={"StringEquals": wanted}))
    right = {"ExternalId": "x7", "RoleSessionName": user.name}
    assert is_allowed(user.assume, role, **right)
    for change in [{"ExternalId": "x8"}, {"RoleSessionName": "job"}]:
        assert not is_allowed(user.assume, role, **right | change)
    with pytest.raises(ClientError, match="trust policy does not allow sts:TagSession"):
        user.assume(role, Tags=[{"Key": "team", "Value": "red"}], **right)


def test_a_sessions_tag_replaces_the_roles(root, user, data):
    folder = allow("s3:PutObject", f"arn:aws:s3:::{data}/${{aws:PrincipalTag/team}}/*")
    role = root.new_role(trusts(user.arn, "sts:*"), folder, Tags=[{"Key": "team", "Value": "red"}])
    for tags, mine, other in [
        ([], "red", "blue"),
        ([{"Key": "Team", "Value": "blue"}], "blue", "red"),
    ]:
        session = user.assume(role, Tags=tags)
        assert session.writes(data, f"{mine}/x") and not session.writes(data, f"{other}/x")


def test_a_session_policy_only_narrows(root, user, role, data):
    reading = root.new_policy(allow("s3:GetObject"))
    for settings in [
        {"Policy": document(allow(["s3:GetObject", "iam:*"]))},
        {"PolicyArns": [{"arn": reading}]},
        {"PolicyArns": [{"arn": ALL_OF_S3}], "Policy": document(deny("s3:PutObject"))},
    ]:
        session = user.assume(role, **settings)
        assert session.reads(data) and failure(session.iam.list_users) == DENIED
        with pytest.raises(ClientError, match="session('s)? policy"):
            session.s3.put_object(Bucket=data, Key="new")
    long = document(allow("s3:GetObject", [f"arn:aws:s3:::{i:060}" for i in range(40)]))
    assert failure(user.assume, role=role, Policy=long) == (400, "PackedPolicyTooLarge")
    assert failure(user.assume, role=role, PolicyArns=[{"arn": reading + "x"}])[0] == 400


def test_a_users_session_is_as_narrow_as_its_key_and_makes_no_other(node, root, data, tmp_path):
    user = root.new_user(allow("*"))
    end = (datetime.now(timezone.utc) + timedelta(hours=2)).replace(microsecond=0)
    reading = policy_file(tmp_path, allow("s3:GetObject"))
    pair = command(node, "key", "add", user.name, "--policy", reading, "--expires", end.isoformat())
    narrowed = Keys(node, pair["access_key"], pair["secret_key"])
    answer = narrowed.sts.get_session_token()
    session = narrowed.session_of(answer)
    assert answer["Credentials"]["Expiration"] == end
    assert session.reads(data) and not session.writes(data)
    whole = user.session_of(user.sts.get_session_token())
    assert whole.writes(data) and whole.sts.get_caller_identity()["Arn"] == user.arn
    for call in [whole.sts.get_session_token, whole.sts.assume_role, whole.iam.create_access_key]:
        assert failure(call) == DENIED


def test_without_a_role_it_is_a_session_of_the_user_as_at_minio(node, root):
    owner = operators_user(node, "--can-create-buckets")
    bucket = owner.new_bucket()
    reading = document(allow("s3:GetObject"))
    session = owner.session_of(owner.sts.assume_role(Policy=reading))
    assert session.reads(bucket) and not session.writes(bucket)
    assert failure(root.sts.assume_role, Policy=reading) == INVALID


def test_durations(root, user, role):
    def hours(caller, target, seconds):
        answer = caller.sts.assume_role(
            RoleArn=target["Arn"], RoleSessionName="job", DurationSeconds=seconds
        )
        return round((answer["Credentials"]["Expiration"].timestamp() - time.time()) / 3600)

    chained = root.new_role(trusts(role["Arn"]), MaxSessionDuration=7200)
    for seconds in [899, 3601]:
        assert failure(hours, caller=user, target=role, seconds=seconds) == INVALID
    root.iam.update_role(RoleName=role["RoleName"], MaxSessionDuration=7200)
    assert hours(user, role, 7200) == 2 and hours(user.assume(role), chained, 3600) == 1
    assert failure(hours, caller=user.assume(role), target=chained, seconds=7200) == INVALID


def test_a_session_expires(new_node):
    # The client's clock stays within the 15 minutes of either time.
    node = start_with_clock(new_node(), -500)
    root = Keys(node)
    bucket = root.new_bucket()
    session = root.session_of(root.sts.get_session_token(DurationSeconds=900))
    assert session.reads(bucket)
    node.control.clock_offset_s = 401
    assert refusal(session, bucket) == (400, "ExpiredToken")
    assert failure(session.sts.get_caller_identity) == (403, "ExpiredToken")


def test_keys_and_tokens_do_not_mix(node, user, role, data):
    key, secret, token = user.assume(role).keys
    other = user.assume(role).keys
    changed = token[:40] + ("B" if token[40] == "A" else "A") + token[41:]
    for keys, wanted in [
        ((key, secret, other[2]), ENDED),
        ((key, secret, changed), ENDED),
        ((*user.keys[:2], token), ENDED),
        ((key, other[1], token), (403, "SignatureDoesNotMatch")),
        ((key, secret), (403, "InvalidAccessKeyId")),
    ]:
        assert refusal(Keys(node, *keys), data) == wanted


@pytest.mark.parametrize("signature", ["s3v4", "s3"])
def test_a_session_signs_links_and_forms(node, root, user, role, data, signature):
    s3 = user.assume(role).client("s3", signature)
    link = urlsplit(s3.generate_presigned_url("get_object", {"Bucket": data, "Key": "key"}))
    fields = s3.generate_presigned_post(data, user.name)["fields"]

    def statuses():
        fetched = node.wire.send("GET", f"{link.path}?{link.query}")
        return fetched.status, post(node.wire, data, form_body(fields)).status

    assert s3.get_object(Bucket=data, Key="key")["Body"].read() == b"old"
    assert statuses() == (200, 204)
    assert root.s3.head_object(Bucket=data, Key=user.name)["Metadata"] == {}
    root.give_role(role, allow("s3:ListBucket"))
    assert statuses() == (403, 403)


def test_a_buckets_policy_names_a_role_or_one_session(root, user, ann):
    role = root.new_role(trusts(user.arn))
    first, second = (user.assume(role, RoleSessionName=name) for name in ["first", "second"])
    bucket = ann.new_bucket()
    ann.set_policy(
        bucket,
        statement("Allow", "s3:GetObject", who=role["Arn"]),
        statement("Allow", "s3:PutObject", who=first.arn),
    )
    assert first.reads(bucket) and second.reads(bucket) and not user.reads(bucket)
    assert first.writes(bucket) and not second.writes(bucket)
    root.iam.delete_role(RoleName=role["RoleName"])
    again = root.new_role(trusts(user.arn), RoleName=role["RoleName"])
    later = user.assume(again, RoleSessionName="first")
    assert not later.reads(bucket) and not later.writes(bucket)
    assert refusal(first, bucket) == ENDED


def test_a_later_user_of_a_trusted_name_is_not_trusted(node, root, user, role):
    command(node, "user", "delete", user.name)
    assert not is_allowed(root.new_user(UserName=user.name).assume, role)


def test_older_sessions_can_be_revoked_by_a_policy(root, user, role, data):
    old = user.assume(role)
    now = datetime.now(timezone.utc) + timedelta(milliseconds=2)
    wait_until(lambda: datetime.now(timezone.utc) > now, "the moment has passed")
    before = {"DateLessThan": {"aws:TokenIssueTime": now.isoformat(timespec="milliseconds")}}
    root.give_role(role, allow("s3:*"), deny("*", condition=before))
    assert not old.reads(data) and user.assume(role).reads(data)


def test_changes_hold_at_once_on_every_node_and_sessions_write_nothing(cluster):
    nodes = cluster.grow(3)
    first = nodes[0]
    first.make_bucket()
    first.put("/data/key", b"old")
    root = Keys(first)
    user = root.new_user()
    role = root.new_role(trusts(user.arn), allow("s3:*"))
    at_key = {"UserName": user.name, "AccessKeyId": user.access_key}
    sessions = [user.assume(role).at(node) for node in nodes]

    def index():
        return first.metric("talus_raft_applied_index")

    start = index()
    for _ in range(200):
        user.sts.assume_role(RoleArn=role["Arn"], RoleSessionName="job")
    assert index() - start < 50

    for change, wanted in [
        (lambda: root.give_role(role, allow("s3:PutObject")), DENIED),
        (lambda: root.give_role(role, allow("s3:*")), None),
        (lambda: root.iam.update_access_key(Status="Inactive", **at_key), ENDED),
        (lambda: root.iam.update_access_key(Status="Active", **at_key), None),
        (lambda: command(first, "user", "delete", user.name), ENDED),
    ]:
        change()
        for session in sessions:
            assert refusal(session, "data") == wanted if wanted else session.reads("data")

    session = root.assume(role)
    command(first, "session", "end-all")
    assert all(refusal(session.at(node), "data") == ENDED for node in nodes)
    assert root.assume(role).at(nodes[2]).reads("data")


def test_format_1_refuses_what_a_release_could_not_read(new_node):
    root = Keys(new_node("--hold-format").start())
    bucket = root.new_bucket()
    assert root.sts.get_caller_identity()["Arn"] == ACCOUNT_ARN
    assert root.iam.list_users()["Users"] == []
    held = (409, "FormatHeldBack")
    assert failure(root.iam.create_user, UserName="ann") == held
    assert failure(root.sts.get_session_token) == held
    for rule in [
        statement("Allow", "s3:GetObject", who="arn:aws:iam:::role/ci"),
        statement("Allow", "s3:GetObject", f"{bucket}/${{aws:PrincipalTag/team}}"),
    ]:
        assert failure(root.s3.put_bucket_policy, Bucket=bucket, Policy=document(rule)) == held


def test_a_restore_brings_back_roles_and_their_sessions(new_node, tmp_path):
    root = Keys(new_node().start())
    bucket, user = root.new_bucket(), root.new_user()
    role = root.new_role(trusts(user.arn), allow("s3:GetObject"))
    session = user.assume(role)
    back_up(root.node, tmp_path / "backups")
    restored = new_node()
    restore(tmp_path / "backups", restored)
    restored.start()
    assert session.at(restored).reads(bucket) and user.at(restored).assume(role).reads(bucket)
