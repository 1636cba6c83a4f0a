"""Bucket notifications."""

import json
import re

import pytest
from botocore.exceptions import ClientError
from channels import ALL_EVENTS, CHANNEL_FLAGS, Channel, create_channel, queue_arn, rules_xml
from node import wait_until
from wire import etag_of

NOTIFICATION = {"notification": ""}
ENABLED = b"<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>"
EXPIRE = (
    b"<LifecycleConfiguration><Rule><Status>Enabled</Status><Filter/>"
    b"<Expiration><Date>2020-01-01T00:00:00Z</Date></Expiration></Rule></LifecycleConfiguration>"
)


@pytest.fixture
def channel(node, bucket):
    made = create_channel(node)
    node.wire.ok("PUT", f"/{bucket}", rules_xml(made.name), NOTIFICATION)
    return made


def outline(channel):
    return [(event["eventName"], event["s3"]["object"]["key"]) for event in channel.events()]


def rule(channel, events, **filters):
    made = {"QueueArn": queue_arn(channel.name), "Events": [f"s3:{event}" for event in events]}
    rules = [{"Name": name, "Value": value} for name, value in filters.items()]
    return made | ({"Filter": {"Key": {"FilterRules": rules}}} if rules else {})


def put_rules(s3, bucket, *rules):
    s3.put_bucket_notification_configuration(
        Bucket=bucket, NotificationConfiguration={"QueueConfigurations": rules}
    )


def get_rules(s3, bucket):
    return s3.get_bucket_notification_configuration(Bucket=bucket).get("QueueConfigurations", [])


def test_an_event_is_the_json_of_aws(s3, bucket, channel):
    reply = s3.put_object(Bucket=bucket, Key='a b/é+"\n.txt', Body=b"hello")
    (event,) = channel.events()
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", event.pop("eventTime"))
    assert re.fullmatch("[0-9A-F]{16}", event["s3"]["object"].pop("sequencer"))
    assert event == {
        "eventVersion": "2.1",
        "eventSource": "aws:s3",
        "awsRegion": "us-east-1",
        "eventName": "ObjectCreated:Put",
        "userIdentity": {"principalId": "root"},
        "requestParameters": {"sourceIPAddress": "127.0.0.1"},
        "responseElements": {
            "x-amz-request-id": reply["ResponseMetadata"]["RequestId"],
            "x-amz-id-2": "",
        },
        "s3": {
            "s3SchemaVersion": "1.0",
            "configurationId": get_rules(s3, bucket)[0]["Id"],
            "bucket": {
                "name": bucket,
                "ownerIdentity": {"principalId": "root"},
                "arn": f"arn:aws:s3:::{bucket}",
            },
            "object": {
                "key": "a+b/%C3%A9%2B%22%0A.txt",
                "size": 5,
                "eTag": etag_of(b"hello").strip('"'),
            },
        },
    }


def test_each_change_has_one_event_in_order(s3, wire, bucket, channel):
    s3.put_object(Bucket=bucket, Key="a", Body=b"same")
    s3.put_object(Bucket=bucket, Key="a", Body=b"same")
    s3.copy_object(Bucket=bucket, Key="b", CopySource=f"{bucket}/a")
    upload = wire.create_upload(f"/{bucket}/c")
    wire.put_part(f"/{bucket}/c", upload, 1, b"part")
    for _ in range(2):
        completed = wire.complete(f"/{bucket}/c", upload, [(1, b"part")])
    form = s3.generate_presigned_post(bucket, "d")["fields"] | {"file": "posted"}
    fields = (
        f'--x\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{form[name]}\r\n'
        for name in form
    )
    headers = {"content-type": "multipart/form-data; boundary=x"}
    assert (
        wire.send("POST", f"/{bucket}", headers, "".join([*fields, "--x--\r\n"]).encode()).status
        == 204
    )
    s3.put_object_tagging(Bucket=bucket, Key="a", Tagging={"TagSet": [{"Key": "k", "Value": "v"}]})
    s3.delete_object_tagging(Bucket=bucket, Key="a")
    s3.put_object_acl(Bucket=bucket, Key="a", ACL="private")
    s3.delete_object(Bucket=bucket, Key="a")
    s3.delete_objects(Bucket=bucket, Delete={"Objects": [{"Key": key} for key in "abc"]})
    assert outline(channel) == [
        ("ObjectCreated:Put", "a"),
        ("ObjectCreated:Put", "a"),
        ("ObjectCreated:Copy", "b"),
        ("ObjectCreated:CompleteMultipartUpload", "c"),
        ("ObjectCreated:Post", "d"),
        ("ObjectTagging:Put", "a"),
        ("ObjectTagging:Delete", "a"),
        ("ObjectAcl:Put", "a"),
        *[("ObjectRemoved:Delete", key) for key in "abc"],
    ]
    objects = [event["s3"]["object"] for event in channel.events()]
    assert objects[3]["eTag"] == completed.text("ETag").strip('"')
    assert objects[-1].keys() == {"key", "sequencer"}
    sequencers = [each["sequencer"] for each in objects]
    assert sequencers == sorted(set(sequencers))


def test_what_fails_or_changes_nothing_has_none(wire, bucket, old, channel):
    before = outline(channel)
    assert wire.call("PUT", old, b"new", headers={"if-none-match": "*"}).status == 412
    assert wire.call("PUT", old, b"new", headers={"x-amz-checksum-crc32": "AAAAAA=="}).status == 400
    assert wire.send("DELETE", old).status == 403
    wire.ok("DELETE", f"/{bucket}/never")
    upload = wire.create_upload(old)
    wire.put_part(old, upload, 1, b"part")
    wire.ok("DELETE", old, query={"uploadId": upload})
    assert outline(channel) == before


def test_versions_and_lifecycle_rules_have_their_own(node, wire, bucket, path, channel):
    wire.ok("PUT", path, b"null")
    wire.ok("PUT", f"/{bucket}", EXPIRE, {"lifecycle": ""})
    node.admin("lifecycle", "run").check_returncode()
    wire.ok("DELETE", f"/{bucket}", query={"lifecycle": ""})
    wire.ok("PUT", f"/{bucket}", ENABLED, {"versioning": ""})
    version, marker = (
        wire.ok(verb, path).headers["x-amz-version-id"] for verb in ["PUT", "DELETE"]
    )
    wire.ok("DELETE", path, query={"versionId": marker})
    wire.ok("PUT", f"/{bucket}", EXPIRE, {"lifecycle": ""})
    node.admin("lifecycle", "run").check_returncode()
    events = channel.events()
    assert [(event["eventName"], event["s3"]["object"].get("versionId")) for event in events] == [
        ("ObjectCreated:Put", None),
        ("LifecycleExpiration:Delete", None),
        ("ObjectCreated:Put", version),
        ("ObjectRemoved:DeleteMarkerCreated", marker),
        ("ObjectRemoved:Delete", marker),
        (
            "LifecycleExpiration:DeleteMarkerCreated",
            wire.call("HEAD", path).headers["x-amz-version-id"],
        ),
    ]
    assert events[1]["userIdentity"] == {"principalId": "s3.amazonaws.com"}


def test_rules_filter_come_back_and_give_a_channel_no_event_twice(node, s3, bucket):
    assert get_rules(s3, bucket) == []
    photos, removals = create_channel(node), create_channel(node)
    rules = [
        rule(
            photos, ["ObjectCreated:Put", "ObjectCreated:Copy"], prefix="my photos/", suffix=".jpg"
        ),
        rule(photos, ["ObjectCreated:*"], Prefix="my+photos/raw/"),
        rule(removals, ["ObjectRemoved:*"]),
    ]
    rules = [each | {"Id": f"<rule {number}>"} for number, each in enumerate(rules)]
    put_rules(s3, bucket, *rules)
    assert get_rules(s3, bucket) == rules
    for key in [
        "a.jpg",
        "my photos/b.png",
        "my photos/c.jpg",
        "my photos/raw/d.jpg",
        "my photos/raw/e",
    ]:
        s3.put_object(Bucket=bucket, Key=key)
    s3.delete_object(Bucket=bucket, Key="a.jpg")
    put_rules(s3, bucket)
    s3.delete_object(Bucket=bucket, Key="my photos/c.jpg")
    assert [
        (each["s3"]["object"]["key"], each["s3"]["configurationId"]) for each in photos.events()
    ] == [
        ("my+photos/c.jpg", "<rule 0>"),
        ("my+photos/raw/d.jpg", "<rule 0>"),
        ("my+photos/raw/e", "<rule 1>"),
    ]
    assert (outline(removals), get_rules(s3, bucket)) == ([("ObjectRemoved:Delete", "a.jpg")], [])


def test_bad_rules_are_refused_and_the_old_ones_stay(s3, wire, bucket, channel):
    before = get_rules(s3, bucket)
    good = rule(channel, ALL_EVENTS)
    for rules, reason in [
        ([good | {"QueueArn": channel.name}], "arn:aws:sqs:"),
        ([good | {"QueueArn": f"arn:aws:sns:us-east-1:0:{channel.name}"}], "arn:aws:sqs:"),
        ([good | {"QueueArn": queue_arn("none")}], "no channel 'none'"),
        ([rule(channel, [])], "1 to 32 events"),
        ([rule(channel, ["ObjectRestore:*"])], "no event 's3:ObjectRestore:*'"),
        ([rule(channel, ALL_EVENTS, infix="a")], "prefix or suffix"),
        ([rule(channel, ALL_EVENTS, prefix="a", Prefix="b")], "at most one prefix"),
        ([rule(channel, ALL_EVENTS, prefix="a" * 1025)], "at most 1024"),
        ([good | {"Id": "same"}] * 2, "the same Id"),
        ([good] * 101, "at most 100"),
    ]:
        with pytest.raises(ClientError, match=f"InvalidArgument.*{re.escape(reason)}"):
            put_rules(s3, bucket, *rules)
    topic = rules_xml(channel.name).replace(b"Queue", b"Topic")
    assert wire.call("PUT", f"/{bucket}", topic, NOTIFICATION).error == (501, "NotImplemented")
    misspelt = rules_xml(channel.name).replace(b"Event", b"Evnt")
    assert wire.call("PUT", f"/{bucket}", misspelt, NOTIFICATION).error == (400, "MalformedXML")
    assert get_rules(s3, bucket) == before


def test_only_its_owner_and_root_send_to_a_channel(new_node):
    node = new_node(*CHANNEL_FLAGS).start()
    ann, bob = (
        node.wire.but(access_key=f"{name}-key", secret_key="a-secret") for name in ["ann", "bob"]
    )
    for name in ["ann", "bob"]:
        node.admin(
            "user", "create", name, "--access-key", f"{name}-key", "--secret-key", "a-secret"
        )
        node.admin("bucket", "create", name, "--owner", name).check_returncode()
    node.admin("bucket", "allow", "ann", "bob", "read-write").check_returncode()
    channel = create_channel(node, "--owner", "ann", token=None)
    rules = rules_xml(channel.name)
    for wire in [bob, node.wire]:
        assert wire.call("PUT", "/bob", rules, NOTIFICATION).error == (400, "InvalidArgument")
    for method in ["GET", "PUT"]:
        assert (
            bob.call(method, "/ann", rules if method == "PUT" else None, NOTIFICATION).status == 403
        )
    ann.ok("PUT", "/ann", rules, NOTIFICATION)
    bob.ok("PUT", "/ann/first")
    node.admin("channel", "set", channel.name, "--owner", "bob").check_returncode()
    ann.ok("PUT", "/ann/second")
    assert [event["userIdentity"]["principalId"] for event in channel.events()] == ["bob"]
    bob.ok("DELETE", "/bob")
    assert "still owns channels" in node.admin("user", "delete", "bob").stderr


def test_a_channel_that_a_bucket_names_goes_only_by_force(node, wire, bucket, path, channel):
    assert f"{bucket} sends its events" in node.admin("channel", "delete", channel.name).stderr
    node.admin("channel", "delete", channel.name, "--force").check_returncode()
    wire.ok("PUT", path, b"unseen")
    node.admin("channel", "create", channel.name, "--public").check_returncode()
    wire.ok("PUT", path, b"not for the namesake")
    node.admin("channel", "delete", channel.name).check_returncode()
    node.admin("channel", "create", channel.name, "--public").check_returncode()
    wire.ok("PUT", path, b"nor for the next")
    wire.ok("PUT", f"/{bucket}", rules_xml(channel.name), NOTIFICATION)
    wire.ok("DELETE", path)
    assert outline(channel) == [("ObjectRemoved:Delete", "key")]


def test_an_event_survives_a_crash_with_its_object(new_node):
    node = new_node(*CHANNEL_FLAGS).start()
    name = create_channel(node).name
    node.wire.ok("PUT", "/data")
    node.wire.ok("PUT", "/data", rules_xml(name), NOTIFICATION)
    node.wire.ok("PUT", "/data/key", b"x")
    node.kill()
    assert outline(Channel(node.start(), name)) == [("ObjectCreated:Put", "key")]
    wait_until(
        lambda: json.loads(node.admin("du", "data", "--json").stdout)["objects"] == 1, "it counts"
    )
