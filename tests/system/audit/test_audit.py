"""What the entries of the audit trail say, and how a search finds them."""

import json
from datetime import datetime, timedelta, timezone

import pytest
from access import DENIED, failure, statement
from channels import create_channel
from cluster import in_parallel
from identities import command
from importing import MockSource, Version, connect, run
from sites import new_bucket
from trail import audit, delete_each, entries, fields
from wire import Wire


def of_objects(node, bucket, *names):
    return fields(entries(node, "--bucket", bucket, "--prefix", ""), *names)


def test_it_says_who_deleted_an_object(node, ann):
    bucket = ann.new_bucket()
    before = datetime.now(timezone.utc) - timedelta(milliseconds=1)
    reply = ann.wire.ok("DELETE", f"/{bucket}/key")
    (entry,) = audit(node, "--bucket", f"s3://{bucket}", "--key", "key", "--limit", 1)["entries"]
    assert before <= datetime.fromisoformat(entry.pop("time")) <= datetime.now(timezone.utc)
    assert entry.pop("user_id").startswith(f"{ann.name}#")
    assert entry.pop("id").startswith("objects-")
    assert entry == {
        "operation": "DeleteObject",
        "user": ann.name,
        "access_key": ann.wire.access_key,
        "session": None,
        "address": "127.0.0.1",
        "request_id": reply.headers["x-amz-request-id"],
        "bucket": bucket,
        "key": "key",
        "version_id": None,
        "effect": "deleted",
        "detail": None,
        "size": 3,
    }
    line = node.admin("audit", "--bucket", bucket).stdout.splitlines()[1].split()
    who = [ann.name, ann.wire.access_key, "127.0.0.1"]
    assert line[1:] == [*who, "DeleteObject", f"{bucket}/key", "deleted", "size=3"]


def test_versions_and_markers_are_named(node, s3):
    at = {"Bucket": new_bucket(s3), "Key": "key"}
    first = s3.put_object(**at)["VersionId"]
    marker = s3.delete_object(**at)["VersionId"]
    s3.delete_object(**at, VersionId=marker)
    copy = s3.copy_object(**at, CopySource=at, MetadataDirective="REPLACE")["VersionId"]
    s3.delete_object(**at, VersionId=first)
    s3.put_bucket_versioning(Bucket=at["Bucket"], VersioningConfiguration={"Status": "Suspended"})
    s3.put_object(**at)
    s3.put_object(**at)
    s3.delete_object(**at)
    assert fields(entries(node, "--bucket", at["Bucket"]), "effect", "version_id", "detail") == [
        (None, None, None),
        (None, None, "versioning=Enabled"),
        ("created", first, None),
        ("marker-added", marker, None),
        ("marker-deleted", marker, None),
        ("created", copy, f"source={at['Bucket']}/key"),
        ("deleted", first, None),
        (None, None, "versioning=Suspended"),
        ("created", "null", None),
        ("overwritten", "null", None),
        ("marker-added", "null", "replaced-version=null"),
    ]


def test_each_key_of_a_batch_delete_that_goes_has_an_entry(node, ann, bob):
    bucket = ann.new_bucket()
    for key in ["free/1", "free/2"]:
        ann.wire.ok("PUT", f"/{bucket}/{key}")
    ann.set_policy(bucket, statement("Allow", "s3:DeleteObject", f"{bucket}/free/*"))
    reply = delete_each(bob.wire, bucket, ["free/1", "key", "free/absent", "free/2", "free/1"])
    found = entries(node, "--bucket", bucket, "--user", bob.name)
    request_id = reply.headers["x-amz-request-id"]
    assert fields(found, "operation", "key", "request_id") == [
        ("DeleteObjects", key, request_id) for key in ["free/1", "free/2"]
    ]


def test_writes_of_one_key_that_commit_together_each_have_their_entry(node, ann, bob):
    bucket = ann.new_bucket()
    ann.set_policy(bucket, statement("Allow", "s3:PutObject", f"{bucket}/*"))

    def write(number):
        caller = [ann, bob][number % 2]
        replies = [caller.wire.ok("PUT", f"/{bucket}/key", b"x" * number) for _ in range(10)]
        return [(caller.name, number, reply.headers["x-amz-request-id"]) for reply in replies]

    written = sum(in_parallel(write, range(12)), [])
    found = of_objects(node, bucket, "user", "size", "request_id")[1:]
    assert sorted(found) == sorted(written)
    assert found[-1][1] == len(node.wire.read(f"/{bucket}/key"))


def test_what_changes_nothing_has_no_entry(node, ann, bob):
    bucket = ann.new_bucket()
    at = {"Bucket": bucket, "Key": "key"}

    def set_everything():
        ann.s3.put_bucket_tagging(Bucket=bucket, Tagging={"TagSet": [{"Key": "a", "Value": "b"}]})
        ann.s3.put_object_tagging(**at, Tagging={"TagSet": [{"Key": "a", "Value": "b"}]})
        ann.set_policy(bucket, statement("Deny", "s3:GetObject", f"{bucket}/none"))
        command(node, "bucket", "allow", bucket, bob.name, "read-only")
        command(node, "user", "enable", bob.name)

    set_everything()
    newest = entries(node, "--limit", 1)
    set_everything()
    ann.s3.delete_bucket_cors(Bucket=bucket)
    ann.s3.delete_bucket_lifecycle(Bucket=bucket)
    ann.s3.delete_object(Bucket=bucket, Key="absent")
    ann.wire.call("PUT", f"/{bucket}")
    assert failure(bob.s3.delete_object, **at) == DENIED
    assert ann.wire.call("PUT", f"/{bucket}/key", headers={"if-none-match": "*"}).status == 412
    assert failure(ann.s3.delete_bucket, Bucket=bucket) == (409, "BucketNotEmpty")
    command(node, "user", "delete", ann.name, status=1)
    assert entries(node, "--limit", 1) == newest


def test_a_bypass_of_governance_shows_only_where_it_was_needed(node, s3):
    bucket = new_bucket(s3, is_versioned=False, ObjectLockEnabledForBucket=True)
    at = {"Bucket": bucket, "Key": "key"}
    bypass = {"BypassGovernanceRetention": True}
    lock = {"ObjectLockMode": "GOVERNANCE", "ObjectLockRetainUntilDate": "2100-01-01"}
    version = s3.put_object(**at, **lock)["VersionId"]
    for date in ["2101-01-01", "2099-01-01"]:
        retention = {"Mode": "GOVERNANCE", "RetainUntilDate": date}
        s3.put_object_retention(**at, Retention=retention, **bypass)
    for status in ["ON", "OFF"]:
        s3.put_object_legal_hold(**at, LegalHold={"Status": status})
    s3.delete_object(**at, VersionId=version, **bypass)
    s3.delete_object(**at, VersionId=s3.put_object(**at)["VersionId"], **bypass)
    until = "retention=GOVERNANCE until={}-01-01T00:00:00.000Z".format
    assert [detail for (detail,) in of_objects(node, bucket, "detail")] == [
        until(2100),
        until(2101),
        until(2099) + " bypassed-governance=true",
        "legal-hold=ON",
        "legal-hold=OFF",
        "bypassed-governance=true",
        None,
        None,
    ]


def test_a_long_source_does_not_hide_the_lock_of_its_copy(node, s3):
    bucket = new_bucket(s3, is_versioned=False, ObjectLockEnabledForBucket=True)
    source = {"Bucket": bucket, "Key": "k" * 1024}
    s3.put_object(**source)
    s3.copy_object(Bucket=bucket, Key="copy", CopySource=source, ObjectLockLegalHoldStatus="ON")
    (entry,) = entries(node, "--bucket", bucket, "--key", "copy")
    assert entry["detail"].startswith(f"legal-hold=ON source={bucket}/kkk")


def test_each_expiry_names_its_rule(node, s3, bucket):
    for key in ["logs/1", "logs/2", "tmp/1", "kept"]:
        s3.put_object(Bucket=bucket, Key=key)
    past = {"Status": "Enabled", "Expiration": {"Date": "2020-01-01"}}
    rules = [past | {"ID": name, "Filter": {"Prefix": f"{name}/"}} for name in ["logs", "tmp"]]
    s3.put_bucket_lifecycle_configuration(Bucket=bucket, LifecycleConfiguration={"Rules": rules})
    command(node, "lifecycle", "run")
    found = entries(node, "--bucket", bucket, "--match", "LifecycleExpiration")
    assert fields(found, "key", "effect", "user", "session") == [
        ("logs/1", "deleted", None, "lifecycle-rule/logs"),
        ("logs/2", "deleted", None, "lifecycle-rule/logs"),
        ("tmp/1", "deleted", None, "lifecycle-rule/tmp"),
    ]


def test_anonymous_callers_the_console_and_channel_clients_are_told_apart(node, ann, nobody):
    bucket = ann.new_bucket()
    ann.set_policy(bucket, statement("Allow", "s3:PutObject", f"{bucket}/*"))
    nobody.wire.ok("PUT", f"/{bucket}/key")
    console = node.admin_wire.but(service="console")
    target, headers, _ = console.sign("DELETE", f"/{bucket}/key")
    assert console.send("DELETE", f"/console/s3{target}", headers).status == 204
    assert of_objects(node, bucket, "user", "session", "address")[1:] == [
        (None, None, "127.0.0.1"),
        ("root", "console", "127.0.0.1"),
    ]
    channel = create_channel(node)
    channel.write("message")
    assert channel.call("DELETE").status == 200
    found = entries(node, "--match", channel.name)
    assert fields(found, "operation") == [("admin:channels/create",), ("EmptyChannel",)]


def test_an_import_and_the_start_name_themselves(new_node):
    node = new_node("--buckets", "first").start()
    source = MockSource()
    try:
        source.versions = [Version("key", b"data")]
        connect(node, source)
        run(node)
    finally:
        source.close()
    found = [entry for entry in entries(node) if not entry["user"]]
    assert fields(found, "operation", "session", "bucket", "key") == [
        ("CreateBucket", "start-up", "first", None),
        ("Import", "import/old", "data", None),
        ("Import", "import/old", "data", "key"),
    ]


def test_entries_outlive_their_bucket_and_user(new_node):
    node = new_node().start()
    made = []
    for key in ["first", "second"]:
        user = command(node, "user", "create", "ann", "--can-create-buckets")
        wire = Wire(node.address, user["access_key"], user["secret_key"])
        wire.ok("PUT", "/data")
        wire.ok("PUT", f"/data/{key}")
        command(node, "bucket", "delete", "data", "--force")
        command(node, "user", "delete", "ann")
        made.append(user["access_key"])

    found = entries(node, "--user", "ann", "--prefix", "")
    assert fields(found, "key", "access_key") == [("first", made[0]), ("second", made[1])]
    by_id = entries(node, "--user", found[0]["user_id"])
    assert by_id == entries(node, "--access-key", made[0]) and len(by_id) == 2
    assert fields(entries(node, "--bucket", "data", "--key", "second"), "operation") == [
        ("admin:buckets/delete",),
        ("PutObject",),
        ("admin:buckets/delete",),
    ]
    assert fields(entries(node, "--match", f"-key={made[0]}"), "detail") == [
        (f"name=ann can_create_buckets=true added-key={made[0]}",),
        (f"name=ann removed-key={made[0]}",),
    ]


def test_times_are_read_as_people_type_them(node, wire, bucket):
    (entry,) = entries(node, "--bucket", bucket)
    at = datetime.fromisoformat(entry["time"])
    east = at.astimezone(timezone(timedelta(hours=2)))
    earlier = ["1h", "7d", entry["time"], f"{at:%F}", f"{at:%F %R}", f"{east:%FT%R}+02:00"]
    later = [f"{at + timedelta(1):%F}", (at + timedelta(milliseconds=1)).isoformat()]
    for text in earlier + later:
        since, until = (entries(node, "--bucket", bucket, f, text) for f in ["--since", "--until"])
        assert (since, until) == (([entry], []) if text in earlier else ([], [entry])), text


@pytest.mark.parametrize(
    "words, message",
    [
        ("--since yesterday", "an age such as 2h"),
        ("--until 2030-02-31", "an age such as 2h"),
        ("--since 5", "an age such as 2h"),
        ("--limit 0", "--limit"),
        ("--max-size 1GiB", "does not take"),
        ("set", "Give --max-size"),
        ("set --max-size none", "at least 1 MiB"),
        ("set --max-size 100KiB", "at least 1 MiB"),
        ("set --channel absent", "channel"),
    ],
)
def test_bad_arguments_are_explained(node, words, message):
    result = node.admin("audit", *words.split())
    assert result.returncode != 0 and message in result.stderr, result.stderr


@pytest.mark.parametrize(
    "query", [{"cursor": "zz"}, {"limit": 0}, {"since_ms": -1}, {"key": 5}, {"other": ""}]
)
def test_a_bad_search_is_refused(node, query):
    reply = node.admin_wire.call("POST", "/admin/audit/search", json.dumps(query).encode())
    assert (reply.status, json.loads(reply.body)["code"]) == (400, "InvalidArgument")


def test_only_root_may_search(node, ann):
    wire = ann.wire.but(address=node.admin_address, service="talus")
    assert wire.call("POST", "/admin/audit/search", b"{}").status == 403


def test_a_key_cannot_forge_a_line_or_control_the_terminal(node, wire, bucket):
    key = 'a deleted\n\x1b[2J\x9b\u202e"é'
    wire.ok("PUT", f"/{bucket}/{key}")
    for flags in [[], ["--json"]]:
        text = node.admin("audit", "--bucket", bucket, "--key", key, *flags).stdout
        assert text.replace("\n", "").isprintable()
    assert fields(json.loads(text)["entries"], "key") == [(key,)]
    line = node.admin("audit", "--bucket", bucket).stdout.splitlines()[1]
    assert line.endswith(rf'{bucket}/"a deleted\n\u001b[2J\u009b\u202e\"é" created size=0')


@pytest.mark.parametrize(
    "key, shown",
    [
        ('a\\" deleted', r'"a\\\" deleted"'),
        ("a\\n", r"a\\n"),
        ("a\u00a0deleted", '"a\u00a0deleted"'),
        ("a\0b", r"a\u0000b"),
    ],
)
def test_a_key_is_shown_as_no_other_is(node, wire, bucket, key, shown):
    wire.ok("PUT", f"/{bucket}/{key}")
    line = node.admin("audit", "--bucket", bucket).stdout.splitlines()[1]
    assert line.endswith(f"{bucket}/{shown} created size=0")
    assert of_objects(node, bucket, "key") == [(key,)]


def test_pages_repeat_and_miss_nothing_while_writes_go_on(node, s3):
    bucket = new_bucket(s3)
    for number in range(3):
        delete_each(node.wire, bucket, [f"{number}-{i}" for i in range(700)])
        tags = [{"Key": "n", "Value": f"{number}"}]
        s3.put_bucket_tagging(Bucket=bucket, Tagging={"TagSet": tags})
    everything = audit(node, "--bucket", bucket)["entries"]
    keys = [f"{n}-{i}" if i < 700 else None for n in range(3) for i in range(701)]
    assert [entry["key"] for entry in everything[::-1]] == [None, None, *keys]
    assert audit(node, "--bucket", bucket, "--limit", 1500)["entries"] == everything[:1500]

    paged, query = [], {"bucket": bucket, "limit": 351}
    while query.get("cursor", "first page"):
        reply = node.admin_wire.ok("POST", "/admin/audit/search", json.dumps(query).encode())
        paged += json.loads(reply.body)["entries"]
        query["cursor"] = json.loads(reply.body)["cursor"]
        s3.put_object(Bucket=bucket, Key="later")
    assert paged == everything
