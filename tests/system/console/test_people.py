"""The console's pages of users, groups, policies, keys and the audit trail."""

import json

import pytest
from bucket_pages import ENTER, ESCAPE
from iam import Keys, allow, document, fresh, operators_user
from identities import command, is_allowed

pytestmark = pytest.mark.xdist_group("console-people")


def works(user):
    wire = user.node.wire.but(access_key=user.keys[0], secret_key=user.keys[1])
    return wire.call("GET", "/").status == 200


def take_keys(console, node):
    keys = Keys(node, *console.shown_values())
    console.click("Done")
    return keys


def answer(console, button, **fields):
    """Opens a dialog, fills it in, and sends it by Enter in its last field."""
    console.click(button)
    for name, text in fields.items():
        console.type(name, text)
    console.type(name, "\n")


def write_policy(console, *statements):
    console.act("textarea", lambda area: area.clear() or True, "the editor")
    console.type("document", document(*statements))


def test_a_new_user_is_given_buckets_and_a_quota(console, node):
    name, own, granted = fresh("u").ljust(64, "w"), fresh("b"), Keys(node).new_bucket()
    console.sign_in(node, place="page=people")
    answer(console, "New user", name=name)
    console.shown_values()
    console.press(ENTER + ESCAPE)
    user = take_keys(console, node)
    answer(console, "New bucket", name=own)
    console.await_text(f"{own} Owner")
    answer(console, "Grant a bucket", name=granted)
    console.await_text(f"{granted} Read and write")
    assert user.writes(own) and user.writes(granted)
    answer(console, "Set the quota", size="1.5 GiB")
    console.await_text("It uses 3 B of its quota of 1.5 GiB")
    assert console.fits_a_phone()
    console.click("Revoke", beside=granted)
    console.await_text(granted, is_shown=False)
    assert not user.reads(granted)

    answer(console, "New bucket", name=own)
    console.await_text("A bucket of this name exists already")
    console.click("Cancel")
    console.click("Delete")
    console.click("Delete for good")
    console.act("dialog [role=alert]", lambda alert: "bucket" in alert.text, "the reason")
    console.click("Cancel")
    console.click("Users")
    answer(console, "New user", name=name)
    console.await_text("A user of this name exists already")


def test_a_user_gets_keys_and_loses_them(console, node):
    first = operators_user(node)
    console.sign_in(node, place=f"page=people&name={first.name}")
    button = console.act("button", lambda each: each.text == "Disable" and each, "Disable")
    console.click_twice(button, seconds_apart=0.15)
    console.await_text("State Disabled")
    assert not works(first)
    console.click("Enable")
    console.await_text("State Enabled")

    console.click("New keys")
    console.click("Make new keys")
    second = take_keys(console, node)
    assert (works(first), works(second)) == (False, True)
    console.click("New keys")
    console.type("keep", " ")
    console.click("Make new keys")
    third = take_keys(console, node)
    console.await_text(f"{second.access_key} Old Enabled")
    assert works(second)
    console.click("Drop old key", beside=second.access_key)
    console.await_text("will stop working")
    console.click("Drop old key")
    console.await_text(second.access_key, is_shown=False)
    assert not works(second)

    console.click("Delete")
    console.click("Delete for good")
    console.await_text("New user")
    assert not works(third)


def test_an_added_key_expires_and_is_found_among_all(console, node):
    name = operators_user(node).name
    console.sign_in(node, place=f"page=people&name={name}")
    console.click("Add a key")
    console.type("description", "<b>nightly</b>")
    write_policy(console, allow("s3:ListAllMyBuckets"))
    expires = console.act("[name=expires]", lambda field: field, "the expiry")
    console.driver.execute_script("arguments[0].value = '2099-06-15T12:00'", expires)
    console.click("Add")
    key = take_keys(console, node)
    assert works(key)
    console.driver.get(f"http://{node.admin_address}/#page=people&tab=keys&find-keys={name}")
    console.await_text(f"{name} Added: <b>nightly</b> Enabled")
    console.await_text("Narrowed Jun 15, 2099")
    assert console.fits_a_phone()
    console.click("Disable key", beside=key.access_key)
    console.await_text("Enable key")
    assert not works(key)
    console.click("Remove", beside=key.access_key)
    console.await_text("will stop working")
    console.click("Remove")
    console.await_text(key.access_key, is_shown=False)


def test_a_group_gives_its_members_its_policies(console, node):
    user, bucket = operators_user(node), Keys(node).new_bucket()
    group, policy = fresh("<i>g/ 100%"), fresh("p")
    objects = f"arn:aws:s3:::{bucket}/*"
    console.sign_in(node, place="page=people&tab=policies")
    console.click("New policy")
    console.type("name", policy)
    write_policy(console, allow("s3:GetObject", objects) | {"Effect": "Perhaps"})
    console.click("Create")
    console.act("dialog [role=alert]", lambda alert: "Effect" in alert.text, "the reason")
    write_policy(console, allow("s3:GetObject", objects))
    console.click("Create")
    console.await_text("It is attached to no user")

    console.click("Groups")
    answer(console, "New group", name=group)
    answer(console, "Add a user", name=user.name)
    console.await_text(f"{user.name} Remove")
    answer(console, "Attach a policy", name=policy)
    console.await_text(f"{policy} Managed")
    assert (user.reads(bucket), user.writes(bucket)) == (True, False)
    console.click("New inline policy")
    console.type("name", "deleting")
    write_policy(console, allow("s3:DeleteObject", objects))
    console.click("Create")
    console.await_text("deleting Inline")
    assert is_allowed(user.s3.delete_object, Bucket=bucket, Key="none")

    console.click(policy)
    console.await_text("It is attached to no user")
    console.click("Edit")
    write_policy(console, allow("s3:PutObject", objects))
    console.click("Save")
    console.act("main pre", lambda text: "s3:PutObject" in text.text, "the new text")
    assert (user.reads(bucket), user.writes(bucket)) == (False, True)
    console.click("Detach", beside=group)
    console.await_text("It is attached to no group")
    assert not user.writes(bucket)

    console.click("Policies")
    answer(console, "New policy", name=policy)
    console.await_text("A policy of this name exists already")


def test_a_long_list_is_paged_and_searched(console, new_node):
    node = new_node().start()
    for number in range(101):
        body = json.dumps({"name": f"user-{number:03}"}).encode()
        node.admin_wire.ok("POST", "/admin/users/create", body)
    console.sign_in(node, place="page=people")
    console.await_text("1 to 50 of 101")
    assert console.count("tbody tr") == 50
    console.click("Next")
    console.await_text("51 to 100 of 101")
    console.press(ENTER)
    console.await_text("101 to 101 of 101")
    node.admin("user", "delete", "user-100")
    console.driver.refresh()
    console.await_text("51 to 100 of 100")
    console.type("find-users", "R-007")
    console.click("user-007")
    console.await_text("It has no quota")
    console.driver.back()
    console.await_text("Find users")
    assert console.count("tbody tr") == 1


def test_the_audit_trail_is_searched_and_paged(console, node):
    user, bucket = operators_user(node), Keys(node).new_bucket()
    node.admin("bucket", "allow", bucket, user.name, "read-write")
    for number in range(52):
        user.writes(bucket, f"<b>{number:02}")
    console.sign_in(node, place=f"page=people&name={user.name}")
    console.click("What this user has changed")
    console.await_text(f"{user.name} PutObject {bucket}/<b>51 created")
    assert console.count("tbody tr") == 50
    assert console.fits_a_phone()
    console.click("Older")
    console.await_text("<b>00")
    assert console.count("tbody tr") == 2
    console.type("prefix", "<b>3\n")
    console.await_text("<b>39")
    assert console.count("tbody tr") == 10
    console.click("Details")
    console.await_text(f"access_key {user.access_key}")


def test_a_user_makes_and_deletes_its_own_key(console, node):
    user = operators_user(node)
    console.sign_in(node, *user.keys[:2], place="page=keys")
    console.await_text(f"{user.access_key} Main Enabled Never")
    console.click("New key")
    console.click("Create")
    made = take_keys(console, node)
    console.await_text(f"{made.access_key} Made by you")
    assert works(made)
    assert command(node, "key", "show", made.access_key)["self_made"]
    assert console.fits_a_phone()
    console.click("Delete", beside=made.access_key)
    console.click("Delete for good")
    console.await_text(made.access_key, is_shown=False)
    assert not works(made)
