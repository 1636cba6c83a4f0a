"""Lifecycle rules, replication and websites in the console."""

from datetime import datetime, timezone

import pytest
from bucket_pages import ENTER, choose, fill, finish, open_tab, tick
from iam import operators_user
from node import ACCESS_KEY, SECRET_KEY
from sites import add_remote, await_queue, command, new_bucket, put_rules, root_client, rule

# They share one browser.
pytestmark = pytest.mark.xdist_group("console-buckets")

TAG = {"Key": "kind", "Value": "<a & b>"}


def put_lifecycle(s3, bucket, *rules):
    s3.put_bucket_lifecycle_configuration(Bucket=bucket, LifecycleConfiguration={"Rules": rules})


def lifecycle_of(s3, bucket):
    return s3.get_bucket_lifecycle_configuration(Bucket=bucket)["Rules"]


def expiry(name, days=9, **changes):
    return {"ID": name, "Status": "Enabled", "Expiration": {"Days": days}} | changes


def test_a_rule_that_deletes_says_so_before_it_is_saved(console, node, wire, bucket):
    def has_rules():
        return wire.call("GET", f"/{bucket}", query={"lifecycle": ""}).status == 200

    open_tab(console, node, bucket, "lifecycle")
    console.click("New rule")
    fill(console, id="logs\n")
    console.await_text("The rule does nothing yet")
    fill(console, days="30\n")
    console.await_text("Every key in the bucket: Deletes objects 30 days after they were written.")
    console.await_text("What it deletes cannot be brought back")
    console.driver.switch_to.active_element.send_keys("\n")
    console.await_text("This rule deletes data", is_shown=False)
    assert not has_rules()
    fill(console, prefix="logs/\n")
    finish(console, "Save and delete")
    assert lifecycle_of(root_client(node), bucket) == [
        expiry("logs", 30, Filter={"Prefix": "logs/"})
    ]
    assert console.fits_a_phone()
    console.click("Remove", beside="logs")
    finish(console, "Remove the rule")
    assert not has_rules()


def test_an_edit_keeps_what_the_form_lacks_and_what_others_did(each_console, node, bucket):
    console, s3 = each_console, root_client(node)
    date = {"Date": datetime(2090, 1, 1, tzinfo=timezone.utc)}
    conditions = {"Prefix": " a\r\nb ", "Tags": [TAG | {"Key": "k"}, TAG], "ObjectSizeLessThan": 7}
    dated = expiry("dated", Expiration=date, Filter={"And": conditions})
    tagged = expiry("tagged", Filter={"Tag": TAG})
    late = expiry("late", Filter={})
    put_lifecycle(s3, bucket, dated, tagged)
    open_tab(console, node, bucket, "lifecycle")
    console.click("Edit", beside="dated")
    tick(console, "enabled")
    put_lifecycle(s3, bucket, late, dated, tagged)
    finish(console, "Save")
    dated["Status"] = "Disabled"
    assert lifecycle_of(s3, bucket) == [late, dated, tagged]

    console.await_text("late On")
    console.click("Edit", beside="tagged")
    fill(console, prefix=f"tmp/{ENTER}")
    console.await_text("Keys that start with “tmp/”, tagged kind=<a & b>:")
    finish(console, "Save and delete")
    tagged["Filter"] = {"And": {"Prefix": "tmp/", "Tags": [TAG]}}
    assert lifecycle_of(s3, bucket) == [late, dated, tagged]

    console.click("Edit", beside="late")
    late["Expiration"] = {"Days": 900}
    put_lifecycle(s3, bucket, late)
    fill(console, id=f"renamed{ENTER}")
    console.click("Save and delete")
    console.await_text("Somebody has changed this rule meanwhile")
    assert lifecycle_of(s3, bucket) == [late]


def test_a_new_rule_follows_the_older_form_of_the_others(console, node, bucket):
    s3 = root_client(node)
    old = expiry("old", Prefix="old/")
    put_lifecycle(s3, bucket, old)
    open_tab(console, node, bucket, "lifecycle")
    console.click("New rule")
    fill(console, id="uploads", upload_days="2")
    finish(console, "Save")
    aborts = {"AbortIncompleteMultipartUpload": {"DaysAfterInitiation": 2}}
    new = {"ID": "uploads", "Status": "Enabled", "Prefix": ""} | aborts
    assert lifecycle_of(s3, bucket) == [old, new]


def test_replication_is_set_up_and_its_failures_are_retried(console, new_node):
    node, far = new_node().start(), new_node().start()
    node.wire.ok("PUT", "/source")
    node.wire.ok("PUT", "/source/big", bytes(4096))
    new_bucket(root_client(far), "copy")
    command(far, "quota", "set", "copy", "--size", "1KiB")
    open_tab(console, node, "source", "replication")
    console.click("Turn versioning on")
    finish(console, "Turn on")
    console.click("Add a remote")
    fill(console, name="far", url=far.url, access_key=ACCESS_KEY, secret_key="wrong")
    finish(console, "Save")
    console.await_text("was saved, but does not work yet")
    console.click("Dismiss")
    console.click("New keys", beside="far")
    fill(console, secret_key=SECRET_KEY)
    finish(console, "Save")
    console.click("New rule")
    fill(console, id="all", destination="copy")
    finish(console, "Save")
    console.await_text("1 version could not be sent")
    console.act("td", lambda cell: "quota" in cell.text.lower(), "the reason is shown")
    command(far, "quota", "remove", "copy")
    console.click("Retry now")
    await_queue(node, "source")
    assert far.wire.read("/copy/big") == bytes(4096)
    assert console.fits_a_phone()
    console.click("Remove", beside="all")
    finish(console, "Remove the rule")
    console.await_text("The bucket is not replicated")


def test_an_owner_edits_a_replication_rule_once_root_allows_it(console, new_node):
    node = new_node().start()
    s3, user, remote = root_client(node), operators_user(node), add_remote(node, node.url)
    command(node, "bucket", "create", "source", "--owner", user.name)
    s3.put_bucket_versioning(Bucket="source", VersioningConfiguration={"Status": "Enabled"})
    cold = rule("copy", 5, "Disabled", ID="cold", Filter={"Tag": TAG})
    cold["Destination"]["StorageClass"] = "GLACIER"
    put_rules(s3, "source", remote, cold)
    open_tab(console, node, "source", "replication")
    console.click("Allow a destination")
    choose(console, "remote", remote)
    fill(console, destination="copy")
    finish(console, "Allow")
    console.click("Sign out")
    open_tab(console, node, "source", "replication", user.keys[:2])
    console.click("Edit", beside="cold")
    fill(console, id="colder")
    finish(console, "Save")
    console.await_text("colder On")
    console.click("New rule")
    fill(console, id="rest", destination="copy")
    tick(console, "markers")
    finish(console, "Save")
    rules = s3.get_bucket_replication(Bucket="source")["ReplicationConfiguration"]["Rules"]
    assert rules == [cold | {"ID": "colder"}, rule("copy", 6, ID="rest")]


def test_a_bucket_becomes_a_website_at_the_address_shown(console, new_node):
    node = new_node("--website-listen", "127.0.0.1:0").start()
    node.wire.ok("PUT", "/site")
    node.wire.ok("PUT", "/site/index.html", b"Welcome", headers={"content-type": "text/html"})
    open_tab(console, node, "site", "website")
    console.click("Make it a website")
    finish(console, "Save")
    console.click("Let anybody read")
    console.click("Continue")
    finish(console, "Make it public")
    console.await_text("site Public")
    port = node.await_log(r"listening: websites at \S+:(\d+)\n")[1]
    console.await_text(f"it is at http://site.localhost:{port}/")
    visitor = node.wire.but(address=f"127.0.0.1:{port}")
    assert visitor.send("GET", "/", {"host": f"site.localhost:{port}"}).body == b"Welcome"
    assert console.fits_a_phone()


def test_a_website_keeps_its_routing_rules(console, node, wire, bucket):
    s3 = root_client(node)
    routes = [{"Condition": {"KeyPrefixEquals": "v1/"}, "Redirect": {"ReplaceKeyPrefixWith": ""}}]
    site = {"IndexDocument": {"Suffix": "home.html"}, "RoutingRules": routes}
    s3.put_bucket_website(Bucket=bucket, WebsiteConfiguration=site)
    open_tab(console, node, bucket, "website")
    console.await_text("started without --website-listen")
    console.click("Edit the website")
    fill(console, error="404.html")
    finish(console, "Save")
    stored = s3.get_bucket_website(Bucket=bucket)
    del stored["ResponseMetadata"]
    assert stored == site | {"ErrorDocument": {"Key": "404.html"}}
    console.await_text("Error page 404.html")
    console.click("Stop the website")
    console.await_text("Its routing rules are deleted")
    finish(console, "Stop")
    assert wire.call("GET", f"/{bucket}", query={"website": ""}).status == 404
