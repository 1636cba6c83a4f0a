"""A name can be used again, and nothing passes to its next holder."""

import json
import re
import uuid

import pytest
from access import statement
from channels import CHANNEL_FLAGS, Channel, rules_xml
from node import BUILD
from releases import Release
from sample import command

HOME = statement("Allow", "s3:*Object", "data/home/${aws:username}/*")


def create(node, name, **fields):
    """A released node knows no other field than the keys."""
    keys = {"access_key": uuid.uuid4().hex, "secret_key": uuid.uuid4().hex}
    command(node, "users/create", name=name, **keys, **fields)
    return node.wire.but(**keys)


def set_policy(node, *statements):
    policy = json.dumps({"Version": "2012-10-17", "Statement": statements})
    node.wire.ok("PUT", "/data", policy.encode(), {"policy": ""})


def reading(key, condition=None, who="*"):
    return statement("Allow", "s3:GetObject", f"data/{key}", condition, who)


POLICIES = {
    "name": [reading("key", who="bob")],
    "arn": [reading("key", who="arn:aws:iam::1:user/bob")],
    "username": [reading("key", {"StringEqualsIgnoreCase": {"aws:username": "BOB"}})],
    "userid": [reading("key", {"StringEquals": {"aws:userid": "bob"}})],
    "account": [reading("key", {"StringLike": {"aws:PrincipalAccount": "bob"}})],
    "principal arn": [reading("key", {"ArnLike": {"aws:PrincipalArn": "arn:aws:iam::bob:root"}})],
    "exempt by condition": [
        reading("key"),
        statement("Deny", "s3:GetObject", "*", {"StringNotEquals": {"aws:username": "bob"}}),
    ],
    "exempt by principal": [
        reading("key"),
        {"Effect": "Deny", "NotPrincipal": "bob", "Action": "s3:GetObject", "Resource": "*"},
    ],
}


def give_right(node, bob, kind):
    """Returns a request that is allowed only by that right."""
    node.wire.ok("PUT", "/data", headers={"x-amz-object-ownership": "ObjectWriter"})
    node.wire.ok("PUT", "/data/key", b"secret")
    to_bob = {"x-amz-grant-read": "id=bob"}
    if kind in POLICIES:
        set_policy(node, *POLICIES[kind])
    elif kind == "object acl":
        node.wire.ok("PUT", "/data/key", b"secret", headers=to_bob)
    elif kind == "bucket acl":
        node.wire.ok("PUT", "/data", b"", {"acl": ""}, to_bob)
        return "GET", "/data"
    elif kind == "home":
        set_policy(node, HOME)
        node.wire.ok("PUT", "/data/home/bob/key", b"secret")
        return "GET", "/data/home/bob/key"
    else:
        return give_ownership(node, bob, kind)
    return "GET", "/data/key"


def give_ownership(node, bob, kind):
    set_policy(node, statement("Allow", "s3:PutObject", who="bob"))
    if kind == "object":
        bob.ok("PUT", "/data/key", b"secret")
        request = "GET", "/data/key"
    else:
        request = "GET", "/data/key", b"", {"uploadId": bob.create_upload("/data/key")}
    node.wire.ok("DELETE", "/data", query={"policy": ""})
    return request


KINDS = [*POLICIES, "object acl", "bucket acl", "home", "object", "upload"]


def released(new_node):
    return Release(1).install(new_node(*CHANNEL_FLAGS)).start()


def upgrade(node, *flags):
    node.stop()
    node.program = [BUILD / "talus", "serve"]
    node.flags = [*CHANNEL_FLAGS, *flags]
    return node.start()


def moved(wire, node):
    return node.wire.but(access_key=wire.access_key, secret_key=wire.secret_key)


@pytest.mark.parametrize("kind", KINDS)
def test_a_namesake_inherits_no_right(new_node, kind):
    node = new_node().start()
    bob = create(node, "bob")
    request = give_right(node, bob, kind)
    bob.ok(*request)
    command(node, "users/delete", name="bob")
    assert create(node, "bob").call(*request).status == 403


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.long
def test_a_released_user_keeps_its_rights_and_passes_none_on(new_node, kind):
    node = released(new_node)
    bob = create(node, "bob")
    request = give_right(node, bob, kind)
    bob = moved(bob, upgrade(node))
    bob.ok(*request)
    bob.ok("PUT", "/bobs")
    bob.ok("DELETE", "/bobs")
    command(node, "users/delete", name="bob")
    assert create(node, "bob").call(*request).status == 403


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.long
def test_nothing_passes_from_a_user_that_a_release_deleted(new_node, kind):
    node = released(new_node)
    request = give_right(node, create(node, "bob"), kind)
    command(node, "users/delete", name="bob")
    refused = upgrade(node, "--hold-format").admin("user", "create", "bob", "--can-create-buckets")
    assert "an earlier user may have had needs format 2" in refused.stderr
    assert create(upgrade(node), "bob").call(*request).status == 403


def test_a_policy_that_is_put_again_means_the_present_holder(new_node):
    node = new_node().start()
    request = give_right(node, create(node, "bob"), "name")
    command(node, "users/delete", name="bob")
    set_policy(node, *POLICIES["name"])
    bob = create(node, "bob")
    assert bob.call(*request).status == 403
    set_policy(node, *POLICIES["name"])
    bob.ok(*request)


def test_an_edit_of_a_policy_passes_nothing_to_a_namesake(new_node):
    node = new_node().start()
    request = give_right(node, create(node, "bob"), "name")
    command(node, "users/delete", name="bob")
    bob, cat = create(node, "bob"), create(node, "cat")
    statements = [*POLICIES["name"], statement("Allow", "s3:GetObject", who="cat")]
    for more in [[], [statement("Deny", "s3:PutObject")]]:
        set_policy(node, *statements, *more)
        assert (bob.call(*request).status, cat.call(*request).status) == (403, 200)
    set_policy(node, *statements, statement("Allow", "s3:ListBucket", who="bob"))
    bob.ok(*request)


def test_an_edit_of_event_rules_sends_nothing_to_a_namesake(new_node):
    node = new_node(*CHANNEL_FLAGS).start()
    node.wire.ok("PUT", "/data")
    for name in ["gone", "other"]:
        command(node, "channels/create", name=name, public=True)
    node.wire.ok("PUT", "/data", rules_xml("gone"), {"notification": ""})
    node.admin_wire.ok("DELETE", "/admin/channels/gone", query={"force": "true"})
    command(node, "channels/create", name="gone", public=True)
    stored = node.wire.ok("GET", "/data", query={"notification": ""}).body
    rule = re.search(b"<QueueConfiguration>.*</QueueConfiguration>", rules_xml("other"))[0]
    edited = stored.replace(b"</QueueConfiguration>", b"</QueueConfiguration>" + rule)
    node.wire.ok("PUT", "/data", edited, {"notification": ""})
    node.wire.ok("PUT", "/data/key")
    assert [Channel(node, name, None).count() for name in ["gone", "other"]] == [0, 1]


@pytest.mark.long
def test_a_folder_of_a_user_that_a_release_deleted_stays_shut_under_a_later_policy(new_node):
    node = released(new_node)
    node.wire.ok("PUT", "/data")
    node.wire.ok("PUT", "/data/home/bob/old")
    create(upgrade(node), "cat")
    set_policy(node, HOME)
    assert create(node, "bob").call("PUT", "/data/home/bob/old").status == 403


def test_a_new_user_gets_what_a_policy_says_of_all_users(new_node):
    node = new_node().start()
    create(node, "team-old")
    node.wire.ok("PUT", "/data")
    for key in ["all", "team", "home/team-new/welcome"]:
        node.wire.ok("PUT", f"/data/{key}", b"")
    team = reading("team", {"StringLike": {"aws:username": "team-*"}})
    set_policy(node, HOME, team, reading("all"), statement("Deny", "s3:*", who="team-barred"))
    command(node, "users/delete", name="team-old")
    for name, wanted in [("team-new", [200, 200, 200]), ("team-old", [200, 403, 403])]:
        user = create(node, name)
        calls = [("GET", "/data/all"), ("GET", "/data/team"), ("PUT", f"/data/home/{name}/key")]
        assert [user.call(*call).status for call in calls] == wanted
    assert create(node, "team-barred").call("GET", "/data/all").status == 403


@pytest.mark.long
def test_a_released_policy_still_gives_each_new_user_a_folder(new_node):
    node = released(new_node)
    give_right(node, create(node, "bob"), "home")
    create(upgrade(node), "bo").ok("PUT", "/data/home/bo/key", b"")


def test_clients_see_names_and_no_ids(new_node):
    node = new_node(*CHANNEL_FLAGS).start()
    ann = create(node, "ann", can_create_buckets=True)
    create(node, "bob")
    ann.ok("PUT", "/data")
    command(node, "channels/create", name="events", owner="ann", public=True)
    ann.ok("PUT", "/data", rules_xml("events"), {"notification": ""})
    ann.ok("PUT", "/data/key", headers={"x-amz-grant-read": "id=bob"})
    ann.create_upload("/data/key")
    for query in [{}, {"acl": ""}, {"versions": ""}, {"uploads": ""}]:
        reply = ann.ok("GET", "/data", None, query, {"x-amz-expected-bucket-owner": "ann"})
        assert b"<ID>ann</ID>" in reply.body and b"#" not in reply.body
    assert b"<ID>bob</ID>" in ann.ok("GET", "/data/key", query={"acl": ""}).body
    (event,) = Channel(node, "events", None).events()
    assert event["s3"]["bucket"]["ownerIdentity"] == event["userIdentity"] == {"principalId": "ann"}


@pytest.mark.long
def test_a_held_store_takes_only_users_that_a_release_can_read(new_node):
    node = new_node("--hold-format").start()
    ann = create(node, "ann", can_create_buckets=True)
    create(node, "bob", can_create_buckets=True)
    command(node, "users/delete", name="bob")
    for words in [
        ["create", "cat"],
        ["set", "ann", "--no-create-buckets"],
        ["create", "bob", "--can-create-buckets"],
    ]:
        assert "needs format 2, held back by node" in node.admin("user", *words).stderr
    node.stop()
    assert Release(1).run("fsck", "--data", node.folder).returncode == 0
    node.flags = []
    moved(ann, Release(1).install(node).start()).ok("PUT", "/anns")


@pytest.mark.long
def test_released_rules_keep_their_channel_and_send_to_no_namesake(new_node):
    node = released(new_node)
    for name in ["kept", "gone"]:
        command(node, "channels/create", name=name, public=True)
        node.wire.ok("PUT", f"/{name}")
        node.wire.ok("PUT", f"/{name}", rules_xml(name), {"notification": ""})
    node.admin_wire.ok("DELETE", "/admin/channels/gone", query={"force": "true"})
    refused = upgrade(node, "--hold-format").admin("channel", "create", "gone", "--public")
    assert "needs format 2" in refused.stderr
    command(upgrade(node), "channels/create", name="gone", public=True)
    for name, count in [("kept", 1), ("gone", 0)]:
        node.wire.ok("PUT", f"/{name}/key")
        assert Channel(node, name, None).count() == count
