import json
from datetime import datetime, timedelta, timezone
from email.utils import format_datetime

import pytest
from node import FAST_GC, MIB, wait_until

LIFECYCLE = {"lifecycle": ""}
DAYS = "<Expiration><Days>1</Days></Expiration>"
PAST = "<Expiration><Date>2020-01-01T00:00:00Z</Date></Expiration>"
MARKERS = "<Expiration><ExpiredObjectDeleteMarker>true</ExpiredObjectDeleteMarker></Expiration>"
ABORT = (
    "<AbortIncompleteMultipartUpload><DaysAfterInitiation>1</DaysAfterInitiation>"
    "</AbortIncompleteMultipartUpload>"
)
TAG = "<Tag><Key>k</Key><Value>v</Value></Tag>"
PREFIX = "<Prefix>tmp/</Prefix>"
ABOVE = "<ObjectSizeGreaterThan>5</ObjectSizeGreaterThan>"
BELOW = "<ObjectSizeLessThan>5</ObjectSizeLessThan>"


def rule(action=DAYS, condition=PREFIX, scope=None):
    scope = f"<Filter>{condition}</Filter>" if scope is None else scope
    return f"<Rule>{scope}<Status>Enabled</Status>{action}</Rule>"


def expiration(element, text):
    return rule(f"<Expiration><{element}>{text}</{element}></Expiration>")


def keep(count):
    return (
        "<NoncurrentVersionExpiration><NoncurrentDays>1</NoncurrentDays>"
        f"<NewerNoncurrentVersions>{count}</NewerNoncurrentVersions></NoncurrentVersionExpiration>"
    )


def put_rules(wire, bucket, rules):
    body = f"<LifecycleConfiguration>{rules}</LifecycleConfiguration>".encode()
    return wire.call("PUT", f"/{bucket}", body, LIFECYCLE)


def keys(wire, bucket):
    return wire.ok("GET", f"/{bucket}").texts("Contents/Key")


def midnight_after(moment, days):
    day = moment.astimezone(timezone.utc) + timedelta(days + 1)
    return day.replace(hour=0, minute=0, second=0, microsecond=0)


def test_rules_come_back_as_they_were_put(s3, wire, bucket):
    tags = [{"Key": "a", "Value": ""}, {"Key": "b", "Value": " <&> "}]
    sizes = {"ObjectSizeGreaterThan": 0, "ObjectSizeLessThan": 2**40}
    noncurrent = {"NoncurrentDays": 3, "NewerNoncurrentVersions": 100}
    shapes = [
        {"Filter": {}, "AbortIncompleteMultipartUpload": {"DaysAfterInitiation": 7}},
        {"Filter": {"Prefix": ""}, "Expiration": {"ExpiredObjectDeleteMarker": False}},
        {"Filter": {"Prefix": " é&"}, "Expiration": {"ExpiredObjectDeleteMarker": True}},
        {"Filter": {"Tag": tags[0]}, "NoncurrentVersionExpiration": noncurrent},
        {"Filter": {"And": {"Prefix": "a", "Tags": tags} | sizes}, "Expiration": {"Days": 30}},
        {"Filter": {}, "Expiration": {"Date": datetime(2100, 1, 1, tzinfo=timezone.utc)}},
    ]
    newer = [{"ID": "é" * 254 + str(i), "Status": "Enabled"} | x for i, x in enumerate(shapes)]
    older = [{"ID": "old", "Status": "Disabled", "Prefix": "", "Expiration": {"Days": 1}}]
    for rules in [newer, older]:
        s3.put_bucket_lifecycle_configuration(
            Bucket=bucket, LifecycleConfiguration={"Rules": rules}
        )
        assert s3.get_bucket_lifecycle_configuration(Bucket=bucket)["Rules"] == rules
    for _ in range(2):
        assert wire.call("DELETE", f"/{bucket}", query=LIFECYCLE).status == 204
    gone = wire.call("GET", f"/{bucket}", query=LIFECYCLE)
    assert gone.error == (404, "NoSuchLifecycleConfiguration")


def test_a_document_as_people_write_it(wire, bucket):
    text = """\ufeff<?xml version="1.0"?>
        <LifecycleConfiguration>
          <Rule>
            <!-- Scratch files -->
            <Expiration> <Days> 1 </Days> </Expiration>
            <Status> Enabled </Status>
            <Filter> <Prefix><![CDATA[tmp/]]></Prefix> </Filter>
            <ID> scratch </ID>
          </Rule>
        </LifecycleConfiguration>"""
    wire.ok("PUT", f"/{bucket}", text.replace("\n", "\r\n").encode(), LIFECYCLE)
    messy = wire.ok("GET", f"/{bucket}", query=LIFECYCLE).body
    assert put_rules(wire, bucket, rule(DAYS + "<ID>scratch</ID>")).status == 200
    assert wire.ok("GET", f"/{bucket}", query=LIFECYCLE).body == messy


REFUSALS = [
    ("", "MalformedXML", "1 to 1000 rules"),
    (rule() * 1001, "MalformedXML", "1 to 1000 rules"),
    (rule(condition=f"<Prefix>{'p' * 1024}</Prefix>") * 600, "InvalidRequest", "512 KiB"),
    (rule() + rule(scope=f"<Filtre>{PREFIX}</Filtre>"), "MalformedXML", "Rule 2: <Rule> cannot"),
    (rule(condition="<prefix>tmp/</prefix>"), "MalformedXML", "<prefix>"),
    (rule(condition="tmp/"), "MalformedXML", "not text"),
    (rule(condition=f"<Prefix>{PREFIX}</Prefix>"), "MalformedXML", "not elements"),
    (rule(condition=f"<And>{PREFIX}<Tags>{TAG}</Tags></And>"), "MalformedXML", "<Tags>"),
    (rule(condition="<And/>"), "MalformedXML", "<And>"),
    (rule(condition=PREFIX + TAG), "MalformedXML", "<And>"),
    (rule(condition=f"<And>{TAG}{TAG}</And>"), "InvalidTag", "Two tags"),
    (rule(condition=f"<And>{ABOVE}{BELOW}</And>"), "InvalidRequest", "must be below"),
    (rule(condition=f"<Prefix>{'p' * 1025}</Prefix>"), "InvalidRequest", "1024 bytes"),
    (rule(scope=""), "MalformedXML", "<Filter> or <Prefix>"),
    (rule(scope=PREFIX + "<Filter/>"), "MalformedXML", "<Filter> or <Prefix>"),
    (rule() + rule(scope=PREFIX), "InvalidRequest", "every rule"),
    (rule().replace("Enabled", "enabled"), "MalformedXML", "<Status>"),
    (rule(DAYS + "<ID>a</ID>") * 2, "InvalidArgument", "that of rule 1"),
    (rule(DAYS + f"<ID>{'a' * 256}</ID>"), "InvalidArgument", "255"),
    (rule(""), "InvalidRequest", "action"),
    (rule("<Expiration/>"), "MalformedXML", "one of"),
    (rule(MARKERS.replace("<Expiration>", "<Expiration><Days>1</Days>")), "MalformedXML", "one of"),
    (expiration("Days", 0), "InvalidArgument", "<Days>"),
    (expiration("Days", -1), "InvalidArgument", "<Days>"),
    (expiration("Days", 2**31), "InvalidArgument", "<Days>"),
    (expiration("Days", 1.5), "MalformedXML", "<Days>"),
    (expiration("Date", "soon"), "MalformedXML", "<Date>"),
    (expiration("Date", "2030-01-01T00:00:00+01:00"), "InvalidArgument", "midnight"),
    (expiration("Date", "0001-01-01T00:00:00Z"), "InvalidArgument", "1970"),
    (rule(MARKERS, TAG), "InvalidRequest", "<ExpiredObjectDeleteMarker>"),
    (rule(ABORT, TAG), "InvalidRequest", "<AbortIncompleteMultipartUpload>"),
    (rule(ABORT, ABOVE), "InvalidRequest", "<AbortIncompleteMultipartUpload>"),
    (rule(keep(101)), "InvalidArgument", "1 to 100"),
    (rule(keep(1), scope=PREFIX), "InvalidRequest", "needs a <Filter>"),
    (rule(DAYS + "<Transition/>"), "InvalidStorageClass", "<Transition>"),
    (rule("<NoncurrentVersionTransition/>"), "InvalidStorageClass", "<NoncurrentVersionTr"),
]


def test_bad_rules_are_refused_by_name_and_leave_the_old_ones(wire, bucket):
    most = rule(condition=f"<Prefix>{'p' * 480}</Prefix>") * 1000
    assert put_rules(wire, bucket, most).status == 200
    before = wire.ok("GET", f"/{bucket}", query=LIFECYCLE)
    assert len(set(before.texts("Rule/ID"))) == 1000
    for rules, code, cause in REFUSALS:
        reply = put_rules(wire, bucket, rules)
        assert reply.error == (400, code), rules[:300]
        assert cause in reply.text("Message"), rules[:300]
    assert wire.ok("GET", f"/{bucket}", query=LIFECYCLE).body == before.body


def test_the_transition_minimum_is_read_back(wire, bucket):
    name = "x-amz-transition-default-minimum-object-size"
    body = f"<LifecycleConfiguration>{rule()}</LifecycleConfiguration>".encode()
    wire.ok("PUT", f"/{bucket}", body, LIFECYCLE, {name: "varies_by_storage_class"})
    assert wire.call("PUT", f"/{bucket}", body, LIFECYCLE, {name: "big"}).status == 400
    assert wire.ok("GET", f"/{bucket}", query=LIFECYCLE).headers[name] == "varies_by_storage_class"


def test_replies_say_when_an_object_expires(s3, wire, bucket):
    assert put_rules(wire, bucket, rule(DAYS + '<ID>a "b"\nc</ID>', TAG)).status == 200
    tagged = {"x-amz-tagging": "k=v"}
    source = {"x-amz-copy-source": f"/{bucket}/put"}
    writes = {
        "put": wire.ok("PUT", f"/{bucket}/put", b"x", headers=tagged),
        "copy": wire.ok("PUT", f"/{bucket}/copy", headers=source),
        "parts": wire.put_in_parts(f"/{bucket}/parts", [b"x"], tagged),
    }
    for key, written in writes.items():
        modified = s3.head_object(Bucket=bucket, Key=key)["LastModified"]
        date = format_datetime(midnight_after(modified, 1), usegmt=True)
        wanted = f'expiry-date="{date}", rule-id="a%20%22b%22%0Ac"'
        for reply in [written, *(wire.ok(verb, f"/{bucket}/{key}") for verb in ["GET", "HEAD"])]:
            assert reply.headers["x-amz-expiration"] == wanted, key
    assert "x-amz-expiration" not in wire.ok("PUT", f"/{bucket}/untagged", b"x").headers


def test_replies_say_when_an_upload_is_aborted(s3, wire, bucket):
    assert put_rules(wire, bucket, rule(ABORT + "<ID>tidy</ID>")).status == 200
    created = s3.create_multipart_upload(Bucket=bucket, Key="tmp/a")
    (upload,) = s3.list_multipart_uploads(Bucket=bucket)["Uploads"]
    parts = s3.list_parts(Bucket=bucket, Key="tmp/a", UploadId=created["UploadId"])
    assert parts["AbortDate"] == midnight_after(upload["Initiated"], 1)
    assert created["AbortRuleId"] == parts["AbortRuleId"] == "tidy"
    assert "AbortDate" not in s3.create_multipart_upload(Bucket=bucket, Key="other")


def test_a_pass_on_demand(node, s3, wire, bucket):
    s3.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Enabled"})
    for key in ["kept", "tmp/a"]:
        wire.ok("PUT", f"/{bucket}/{key}", b"x")
    wire.ok("DELETE", f"/{bucket}/tmp/lone")
    assert put_rules(wire, bucket, rule(PAST)).status == 200
    result = node.admin("lifecycle", "run", "--json")
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout) == {
        "expired_objects": 1,
        "expired_versions": 0,
        "expired_markers": 1,
        "aborted_uploads": 0,
    }
    listing = s3.list_object_versions(Bucket=bucket)
    assert [marker["Key"] for marker in listing["DeleteMarkers"]] == ["tmp/a"]
    assert [version["Key"] for version in listing["Versions"]] == ["kept", "tmp/a"]


@pytest.fixture
def eager(new_node):
    return new_node("--lifecycle-interval", "100ms", *FAST_GC).start()


def test_rules_run_by_themselves_and_the_space_comes_back(eager, rng):
    wire = eager.wire
    wire.ok("PUT", "/data")
    wire.ok("PUT", "/data/kept", b"x")
    wire.ok("PUT", "/data/tmp/big", rng.randbytes(MIB))
    assert put_rules(wire, "data", rule(PAST)).status == 200
    wait_until(lambda: keys(wire, "data") == ["kept"], "the object has expired")
    wire.ok("PUT", "/data/tmp/later", b"x")
    expired = "talus_lifecycle_expired_objects_total"
    wait_until(lambda: eager.metrics()[expired] == 2, "a later pass has run")
    assert keys(wire, "data") == ["kept"]
    metrics = eager.metrics()
    assert metrics["talus_lifecycle_failures_total"] == 0
    assert metrics["talus_lifecycle_last_success_timestamp_seconds"] > 0
    wire.ok("DELETE", "/data/kept")
    wire.ok("DELETE", "/data")
    eager.assert_ends_empty()


def test_a_new_leader_runs_the_rules_at_once(cluster):
    cluster.grow(3, "--lifecycle-interval", "1h")
    first = cluster.leader()
    succeeded = "talus_lifecycle_last_success_timestamp_seconds"
    wait_until(lambda: first.metric(succeeded), "the leader's first pass is over")
    first.make_bucket()
    first.put("/data/kept", b"x")
    first.put("/data/tmp/a", b"x")
    assert put_rules(first.patient, "data", rule(PAST)).status == 200
    cluster.kill(first)
    survivor = cluster.running()[0].patient
    wait_until(lambda: keys(survivor, "data") == ["kept"], "the new leader has run the rule")
