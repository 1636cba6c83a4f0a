"""The console's list of buckets, and who may use a bucket."""

import json

import pytest
from access import Caller, statement
from bucket_pages import ENTER, choose, fill, finish, open_tab, tick
from iam import operators_user
from sites import command, new_bucket, root_client

# They share one browser.
pytestmark = pytest.mark.xdist_group("console-buckets")


def listed(node, bucket):
    rows = command(node, "bucket", "list")["buckets"]
    return next((row for row in rows if row["name"] == bucket), None)


def test_a_bucket_is_made_for_a_user_and_only_once(console, node, bucket):
    user = operators_user(node)
    name = f"{bucket}-new"
    console.sign_in(node, place=f"page=buckets&search={bucket}")
    console.await_text("1 bucket")
    console.click("New bucket")
    for wrong, reason in [
        ("Not valid", "A bucket name has 3 to 63"),
        ("192.168.1.1", "cannot look like an IP address"),
        (bucket, "exists already"),
    ]:
        fill(console, bucket=f"{wrong}\n")
        console.await_text(reason)
    fill(console, bucket=name)
    choose(console, "owner", user.name)
    tick(console, "versioning")
    finish(console, "Create")
    console.await_text(f"{name} {user.name} 0 0 B")
    assert root_client(node).get_bucket_versioning(Bucket=name)["Status"] == "Enabled"
    assert console.fits_a_phone()


def test_a_deletion_destroys_no_more_than_it_has_shown(each_console, node, wire):
    console = each_console
    bucket = new_bucket(root_client(node))
    console.sign_in(node, place=f"page=buckets&search={bucket}")
    console.await_text(f"{bucket} root 0 0 B")
    wire.ok("PUT", f"/{bucket}/key", b"12")
    console.click("Delete", beside=bucket)
    console.await_text("1 object, 2 B in all, will be gone. Any unfinished uploads go too")
    console.type("typed", f"{bucket[:-1]}{ENTER}")
    assert console.count("dialog button:disabled") == 1
    wire.ok("PUT", f"/{bucket}/key", b"345")
    console.type("typed", bucket[-1])
    console.click("Delete for good")
    console.await_text("Nothing was deleted")
    console.await_text("1 object and 1 old version or delete marker, 5 B in all")
    assert wire.read(f"/{bucket}/key") == b"345"
    console.type("typed", bucket)
    console.click("Delete for good")
    console.await_text("No name contains that")
    assert listed(node, bucket) is None


def test_a_user_sees_its_own_buckets_and_opens_others_by_name(console, node, wire, bucket):
    user = operators_user(node, "--can-create-buckets")
    shared = new_bucket(root_client(node))
    command(node, "bucket", "allow", shared, user.name, "read-only")
    wire.ok("PUT", f"/{shared}", query={"acl": ""}, headers={"x-amz-acl": "public-read"})
    console.sign_in(node, *user.keys[:2])
    console.await_text(f"{shared} Public")
    assert bucket not in console.text()
    console.click("New bucket")
    fill(console, bucket=f"{bucket}\n")
    console.await_text("Another user has a bucket of this name")
    fill(console, bucket=f"{bucket}-own")
    finish(console, "Create")
    console.click(f"{bucket}-own")
    console.click("Settings")
    console.click("Delete the bucket")
    console.type("typed", f"{bucket}-own\n")
    console.await_text("1 bucket")
    console.click("Open by name")
    fill(console, bucket=f"{bucket}\n")
    for tab, what in [
        ("Settings", "versioning"),
        ("Access", "ACL"),
        ("Policy", "policy"),
        ("Lifecycle", "lifecycle rules"),
        ("Replication", "replication rules"),
        ("Website", "website settings"),
    ]:
        console.click(tab)
        console.await_text(f"You may not see this bucket's {what}.")
    console.driver.execute_script(f"location.hash = 'page=bucket&bucket={bucket}-own'")
    console.await_text("No bucket has this name")


def test_versioning_and_the_quota_are_set(console, node, wire, bucket):
    wire.ok("PUT", f"/{bucket}/key", bytes(2048))
    open_tab(console, node, bucket, "settings")
    console.click("Turn versioning on")
    finish(console, "Turn on")
    console.await_text("Versioning is on")
    wire.ok("PUT", f"/{bucket}/key", bytes(1024))
    console.click("Set the quota")
    fill(console, size="5\n")
    console.await_text("Write a size from 1 KiB")
    fill(console, size="1.5 kib\n")
    finish(console, "Set it anyway")
    console.await_text("200% of 1.5 KiB")
    console.await_text("Size 3.0 KiB, with the old versions")
    assert listed(node, bucket)["quota_bytes"] == 1536
    console.click("Remove the quota")
    finish(console, "Remove")
    assert listed(node, bucket)["quota_bytes"] is None
    console.click("Suspend versioning")
    finish(console, "Suspend")
    console.await_text("Versioning is suspended")
    assert console.fits_a_phone()


def test_a_user_is_given_a_bucket_and_loses_it(console, node, bucket):
    user = Caller(node, "u" * 55)
    open_tab(console, node, bucket, "access")
    console.click("Let a user in")
    choose(console, "user", user.name)
    finish(console, "Save")
    assert listed(node, bucket)["grants"] == {user.name: "read-only"}
    console.click("Change", beside=user.name)
    choose(console, "access", "read-write")
    finish(console, "Save")
    user.wire.ok("PUT", f"/{bucket}/key")
    assert console.fits_a_phone()
    console.click("Withdraw", beside=user.name)
    finish(console, "Withdraw")
    assert user.wire.call("GET", f"/{bucket}/key").status == 403


def test_a_bucket_becomes_public_only_after_a_question(console, node, wire, bucket):
    s3, anybody = root_client(node), Caller(node).wire
    denial = statement("Deny", "s3:DeleteObject", f"{bucket}/*")
    s3.put_bucket_policy(Bucket=bucket, Policy=json.dumps({"Statement": denial}))
    for key in ["open/key", "key"]:
        wire.ok("PUT", f"/{bucket}/{key}")

    def statuses():
        return [anybody.call("GET", f"/{bucket}/{key}").status for key in ["open/key", "key"]]

    open_tab(console, node, bucket, "access")
    console.click("Let anybody read")
    console.type("prefix", "open/\n")
    console.await_text("every object whose key starts with “open/”")
    assert statuses() == [403, 403]
    finish(console, "Make it public")
    console.await_text(f"{bucket} Public")
    assert statuses() == [200, 403]
    assert denial in json.loads(s3.get_bucket_policy(Bucket=bucket)["Policy"])["Statement"]
    console.click("Block public access")
    finish(console, "Block")
    console.await_text(f"{bucket} Public", is_shown=False)
    assert statuses() == [403, 403]
    console.click("Lift the block")
    finish(console, "Lift it")
    console.driver.execute_script(f"location.hash = 'page=buckets&search={bucket}'")
    console.await_text(f"{bucket} Public root")


def test_a_public_acl_is_shown_and_taken_back(console, node, wire, bucket):
    wire.ok("PUT", f"/{bucket}", query={"acl": ""}, headers={"x-amz-acl": "public-read"})
    open_tab(console, node, bucket, "access")
    console.await_text("Anybody, without keys List")
    console.click("Make the ACL private")
    finish(console, "Make it private")
    console.await_text("The bucket is not public")


def test_a_policy_keeps_its_text_until_it_is_saved(console, node, bucket):
    s3 = root_client(node)
    public = json.dumps({"Statement": [statement("Allow", "s3:GetObject", f"{bucket}/*")]})
    other = json.dumps({"Statement": [statement("Deny", "s3:PutObject", f"{bucket}/*")]})
    open_tab(console, node, bucket, "policy")
    console.click("Write a policy")
    fill(console, policy='{"Statement": [], "Colour": 1}')
    console.click("Save")
    console.act("[role=alert]", lambda alert: "Colour" in alert.text, "the fault is named")
    s3.put_bucket_policy(Bucket=bucket, Policy=other)
    fill(console, policy=public)
    # The node takes a byte order mark, so that must not hide an opening.
    console.driver.execute_script(
        r"const field = document.querySelector('textarea'); field.value = '\ufeff' + field.value"
    )
    console.click("Save")
    console.click("Make it public")
    console.await_text("Somebody has changed the policy meanwhile")
    assert s3.get_bucket_policy(Bucket=bucket)["Policy"] == other
    finish(console, "Cancel")
    console.click("Edit the policy")
    fill(console, policy=public)
    console.click("Save")
    console.await_text(f"will be allowed: s3:GetObject on {bucket}/*")
    finish(console, "Make it public")
    assert s3.get_bucket_policy(Bucket=bucket)["Policy"] == public
    console.click("Remove the policy")
    finish(console, "Remove")
    console.await_text("The bucket has no policy")
