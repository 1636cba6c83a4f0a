"""Importing from real servers: MinIO, Garage, SeaweedFS and another Talus."""

import json
import random
import re
import subprocess
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest
from cluster import in_parallel
from importing import ask, await_report, await_state, client_of, command, connect, contents
from importing import describe, history, put_in_parts, reasons, run
from node import MIB, talus, wait_until
from other_servers import SeaweedFS
from sealing import WITH_MASTER_KEY
from websites import WITH_ERRORS

ODD_KEYS = ["a b+c", "percent%20%", "é/ü?#&=<>", "control\x01\ttab", " blank "]
PARTS = [random.Random(1).randbytes(size) for size in [5 * MIB + 1, 5 * MIB, 7]]
LATER = datetime.now(timezone.utc).replace(microsecond=0) + timedelta(days=1)
VERSIONED = {"VersioningConfiguration": {"Status": "Enabled"}}


@pytest.fixture
def own(new_node):
    return new_node(env=WITH_MASTER_KEY).start()


@pytest.fixture
def bucket(request, shared_minio):
    name = request.node.name.replace("_", "-")[5:45].strip("-")
    shared_minio.s3.create_bucket(Bucket=name)
    return name


def tags_of(s3, **name):
    return {tag["Key"]: tag["Value"] for tag in s3.get_object_tagging(**name)["TagSet"]}


def fill_with_history(s3, bucket):
    s3.put_object(Bucket=bucket, Key="doc", Body=b"before versioning")
    s3.put_bucket_versioning(Bucket=bucket, **VERSIONED)
    s3.put_object(Bucket=bucket, Key="doc", Body=b"one", Tagging="a=1&b=x+y", Metadata={"m": "1"})
    s3.delete_object(Bucket=bucket, Key="doc")
    s3.put_object(Bucket=bucket, Key="doc", Body=b"two" * 999, CacheControl="no-cache")
    s3.put_object(Bucket=bucket, Key="deleted", Body=b"<Error><Code>SlowDown</Code></Error>")
    s3.delete_object(Bucket=bucket, Key="deleted")
    put_in_parts(s3, PARTS, Bucket=bucket, Key="parts", Tagging="big=yes", ContentType="a/b")


def assert_same_history(ours, theirs, bucket):
    assert history(ours, bucket) == history(theirs, bucket)
    for version in theirs.list_object_versions(Bucket=bucket)["Versions"]:
        name = {"Bucket": bucket, "Key": version["Key"], "VersionId": version["VersionId"]}
        assert describe(ours, **name) == describe(theirs, **name)
        assert tags_of(ours, **name) == tags_of(theirs, **name)


def part_sizes(s3, **name):
    count = s3.head_object(PartNumber=1, **name)["PartsCount"]
    return [s3.head_object(PartNumber=n + 1, **name)["ContentLength"] for n in range(count)]


def test_a_history_comes_whole_and_only_once(own, shared_minio, bucket):
    old, new = shared_minio.s3, connect(own, shared_minio)
    fill_with_history(old, bucket)
    for key in ODD_KEYS:
        old.put_object(Bucket=bucket, Key=key, Body=key.encode())
    shared_minio.wire.ok("PUT", f"/{bucket}/folder/", b"")
    old.put_object(Bucket=bucket, Key="sum", Body=b"x", ChecksumAlgorithm="SHA256")
    put_in_parts(old, PARTS[1:], Bucket=bucket, Key="sums", ChecksumAlgorithm="CRC32")
    put_in_parts(old, PARTS[1:], [1, 7], Bucket=bucket, Key="gaps")
    report = run(own, "--buckets", bucket)
    assert (report["copied_versions"], report["remarks"]) == (len(history(old, bucket)), [])
    assert_same_history(new, old, bucket)
    assert part_sizes(new, Bucket=bucket, Key="parts") == list(map(len, PARTS))
    for key, field in [("sum", "ChecksumSHA256"), ("sums", "ChecksumCRC32")]:
        name = {"Bucket": bucket, "Key": key, "ChecksumMode": "ENABLED"}
        assert new.head_object(**name)[field] == old.head_object(**name)[field]

    old.put_object(Bucket=bucket, Key="doc", Body=b"three")
    old.put_object_tagging(
        Bucket=bucket, Key="sum", Tagging={"TagSet": [{"Key": "k", "Value": "v"}]}
    )
    report = run(own, "--buckets", bucket)
    assert (report["copied_versions"], report["amended_versions"]) == (1, 1)
    assert_same_history(new, old, bucket)
    assert own.status()["imports"][0]["state"] == "finished"
    assert own.metrics()['talus_import_copied_versions_total{remote="old"}'] == 1
    own.stop()
    assert talus("fsck", "--data", own.folder, env=WITH_MASTER_KEY).returncode == 0


def test_settings_and_locks_come_and_the_rest_is_named(own, shared_minio):
    old, new = shared_minio.s3, connect(own, shared_minio)
    name = {"Bucket": "locked"}
    old.create_bucket(ObjectLockEnabledForBucket=True, **name)
    old.put_object(Key="free", Body=b"1", **name)
    shared_minio.mc("retention", "set", "--default", "governance", "3d", "old/locked")
    lock = {"ObjectLockMode": "COMPLIANCE", "ObjectLockRetainUntilDate": LATER}
    old.put_object(Key="kept", Body=b"2", ChecksumAlgorithm="CRC32", **lock, **name)
    shared_minio.mc("anonymous", "set", "download", "old/locked")
    shared_minio.mc("tag", "set", "old/locked", "team=a")
    shared_minio.mc("encrypt", "set", "sse-s3", "old/locked")
    shared_minio.mc("ilm", "rule", "add", "--noncurrent-expire-days", 9, "old/locked")
    shared_minio.mc("ilm", "rule", "add", "--prefix", "t/", "--expire-days", 5, "old/locked")
    run(own, "--buckets", "locked")
    assert_same_history(new, old, "locked")
    assert own.wire.send("GET", "/locked/free").body == b"1"
    assert own.wire.send("PUT", "/locked/free", body=b"x").status == 403
    for call, field in [
        ("get_object_lock_configuration", "ObjectLockConfiguration"),
        ("get_bucket_tagging", "TagSet"),
        ("get_bucket_policy", "Policy"),
        ("get_bucket_lifecycle_configuration", "Rules"),
    ]:
        ours, theirs = (getattr(s3, call)(**name)[field] for s3 in [new, old])
        assert ours == theirs or json.loads(ours)["Version"] == json.loads(theirs)["Version"]
    assert new.put_object(Key="new", **name)["ServerSideEncryption"] == "AES256"

    shared_minio.mc("legalhold", "set", "old/locked/free")
    shared_minio.mc("anonymous", "set", "none", "old/locked")
    shared_minio.mc("quota", "set", "old/locked", "--size", "1GiB")
    run(own, "--buckets", "locked")
    (quota,) = json.loads(own.admin("quota", "list", "--json").stdout)["buckets"]
    assert (quota["bucket"], quota["quota_bytes"]) == ("locked", 1024 * MIB)
    assert new.head_object(Key="free", **name)["ObjectLockLegalHoldStatus"] == "ON"
    assert own.wire.send("GET", "/locked/free").status == 403


def test_a_quota_comes_last_and_what_does_not_fit_comes_once_there_is_room(own, shared_minio):
    old, name = shared_minio.s3, {"Bucket": "limited"}
    old.create_bucket(**name)
    old.put_object(Key="first", Body=bytes(MIB), **name)
    shared_minio.mc("quota", "set", "old/limited", "--size", "1KiB")
    new = connect(own, shared_minio)
    run(own, "--buckets", "limited")
    assert own.wire.call("PUT", "/limited/own", b"x").error == (403, "QuotaExceeded")

    assert own.admin("quota", "set", "limited", "--size", "2MiB").returncode == 0
    shared_minio.mc("quota", "clear", "old/limited")
    old.put_object(Key="whole", Body=bytes(2 * MIB), **name)
    put_in_parts(old, PARTS, Key="parts", **name)
    refused = reasons(run(own, "--buckets", "limited", status=1))
    assert all("exceed the quota of the bucket" in refused[key] for key in ["whole", "parts"])
    assert own.admin("quota", "remove", "limited").returncode == 0
    run(own, "--buckets", "limited")
    assert contents(new, "limited") == contents(old, "limited")


def test_locks_that_the_keys_may_not_read_are_neither_dropped_nor_lifted(own, minio):
    old, name = minio.s3, {"Bucket": "locked"}
    old.create_bucket(ObjectLockEnabledForBucket=True, **name)
    locks = {
        "free": {},
        "held": {"ObjectLockLegalHoldStatus": "ON"},
        "kept": {"ObjectLockMode": "GOVERNANCE", "ObjectLockRetainUntilDate": LATER},
    }
    for key, lock in locks.items():
        old.put_object(Key=key, Body=b"1", ChecksumAlgorithm="CRC32", **lock, **name)
    everything = {"Effect": "Allow", "Action": ["s3:*"], "Resource": ["arn:aws:s3:::*"]}
    hidden = {"Effect": "Deny", "Action": ["s3:GetObjectRetention", "s3:GetObjectLegalHold"]}
    policy = {"Version": "2012-10-17", "Statement": [everything, everything | hidden]}
    (minio.folder / "policy.json").write_text(json.dumps(policy))
    minio.mc("admin", "policy", "create", "old", "blind", "policy.json")
    minio.mc("admin", "user", "add", "old", "reader", "reader-secret")
    minio.mc("admin", "policy", "attach", "old", "blind", "--user", "reader")
    reader = ["--url", minio.url, "--access-key", "reader", "--secret-key", "reader-secret"]

    assert own.admin("remote", "add", "old", *reader).returncode == 0
    report = run(own, status=1)
    assert reasons(report).keys() == {"held", "kept"}
    assert "admin:GetBucketQuota" in reasons(report, "remarks")["locked"]
    new = connect(own, minio)
    run(own)
    for key in locks:
        old.put_object_tagging(Key=key, Tagging={"TagSet": [{"Key": "k", "Value": "v"}]}, **name)
    assert own.admin("remote", "add", "old", *reader).returncode == 0
    assert reasons(run(own, status=1)).keys() == {"held", "kept"}
    for key in locks:
        assert describe(new, Key=key, **name) == describe(old, Key=key, **name)


def test_a_deny_cannot_be_passed_by_naming_the_version(own, shared_minio, bucket):
    old = shared_minio.s3
    connect(own, shared_minio)
    statements = [
        {"Effect": effect, "Principal": "*", "Action": action}
        | {"Resource": f"arn:aws:s3:::{bucket}/{keys}"}
        for effect, action, keys in [
            ("Allow", "s3:*", "*"),
            ("Deny", ["s3:GetObject", "s3:DeleteObject"], "secret"),
        ]
    ]
    policy = {"Version": "2012-10-17", "Statement": statements}
    old.put_bucket_policy(Bucket=bucket, Policy=json.dumps(policy))
    for key in ["open", "secret"]:
        old.put_object(Bucket=bucket, Key=key, Body=b"1")
    run(own, "--buckets", bucket)
    for wire in [shared_minio.wire, own.wire]:
        assert wire.send("GET", f"/{bucket}/open?versionId=null").status == 200
        for method in ["GET", "DELETE"]:
            assert wire.send(method, f"/{bucket}/secret?versionId=null").status == 403


def test_a_key_that_the_source_has_rolled_back_is_a_problem(own, shared_minio, bucket):
    old, new = shared_minio.s3, connect(own, shared_minio)
    old.put_bucket_versioning(Bucket=bucket, **VERSIONED)
    keys = ["ours", "reverted", "rewritten", "undeleted"]
    for key in keys:
        old.put_object(Bucket=bucket, Key=key, Body=b"good")
    undone = [old.put_object(Bucket=bucket, Key=key, Body=b"bad") for key in keys[:-1]]
    undone.append(old.delete_object(Bucket=bucket, Key="undeleted"))
    run(own, "--buckets", bucket)
    for key, version in zip(keys, undone):
        old.delete_object(Bucket=bucket, Key=key, VersionId=version["VersionId"])
    new.put_object(Bucket=bucket, Key="ours", Body=b"good")
    old.put_object(Bucket=bucket, Key="rewritten", Body=b"good")
    assert reasons(run(own, "--buckets", bucket, status=1)).keys() == {"reverted", "undeleted"}
    run(own, "--buckets", bucket, "--delete")
    assert contents(new, bucket) == dict.fromkeys(keys, b"good")


def test_the_docs_find_the_keys_that_minio_never_lists(own, shared_minio, bucket):
    new = connect(own, shared_minio)
    listed, hidden = ["a", "a.x", "d/", "d/e"], ["a/b", "a/c/d"]
    for key in hidden + listed:
        shared_minio.wire.ok("PUT", f"/{bucket}/{key}", b"")
    assert "listed" in run(own, "--buckets", bucket)["summary"]
    assert list(contents(new, bucket)) == listed
    page = (Path(__file__).parents[3] / "docs/import.md").read_text()
    search = re.search(r"^find .*?(?=^```)", page, re.M | re.S)[0]
    drive = shared_minio.folder / "data"
    found = subprocess.check_output(search, shell=True, cwd=drive, text=True)
    assert found.split() == [f"{bucket}/{key}/" for key in hidden]


def test_what_was_encrypted_is_never_stored_in_the_clear(own, new_node, shared_minio, bucket):
    old, secret = shared_minio.s3, b"a secret that must not be found"
    kms = {"ServerSideEncryption": "aws:kms", "SSEKMSKeyId": "test-key"}
    old.put_object(Bucket=bucket, Key="s3", Body=secret, ServerSideEncryption="AES256")
    old.put_object(Bucket=bucket, Key="kms", Body=secret, **kms)
    put_in_parts(old, [PARTS[1], secret], Bucket=bucket, Key="parts", ServerSideEncryption="AES256")
    keyless = new_node().start()
    connect(keyless, shared_minio)
    problems = reasons(run(keyless, "--buckets", bucket, status=1))
    assert [key for key in problems if "master key" in problems[key]] and len(problems) == 3
    new = connect(own, shared_minio)
    run(own, "--buckets", bucket)
    assert run(own, "--buckets", bucket)["copied_versions"] == 0
    for key in problems:
        assert describe(new, Bucket=bucket, Key=key) == describe(old, Bucket=bucket, Key=key)
        assert new.head_object(Bucket=bucket, Key=key)["ServerSideEncryption"] == "AES256"
    for node in [own, keyless]:
        node.stop()
        files = [path for path in node.folder.rglob("*") if path.is_file()]
        assert not any(secret in path.read_bytes() for path in files)


def test_following_hears_events_and_stops_with_a_verdict(own, shared_minio, bucket):
    old, new = shared_minio.s3, connect(own, shared_minio)
    old.put_bucket_versioning(Bucket=bucket, **VERSIONED)
    shared_minio.mc("ilm", "rule", "add", "--expire-days", 5, f"old/{bucket}")
    ask(own, "run", buckets=bucket, follow=True, delete=True)
    settled = await_report(own, lambda now: now["hears_events"] and now["pass"] > 1, "it hears")
    for key in ODD_KEYS[:3] * 2:
        last = old.put_object(Bucket=bucket, Key=key, Body=key.encode())["VersionId"]
    old.delete_object(Bucket=bucket, Key=ODD_KEYS[0])
    wait_until(lambda: history(new, bucket) == history(old, bucket), "the versions have come")
    old.delete_object(Bucket=bucket, Key=ODD_KEYS[2], VersionId=last)
    wait_until(lambda: history(new, bucket) == history(old, bucket), "the version has gone")
    report = command(own, "stop", "old")
    # One more pass may have been due, for the time before the stream began.
    assert report["pass"] <= settled["pass"] + 1
    assert report["state"] == "stopped" and "import run old" in report["summary"]
    assert "without --follow" in reasons(report, "remarks")[bucket]
    assert own.wire.call("GET", f"/{bucket}", query={"lifecycle": ""}).status == 404
    assert run(own, "--buckets", bucket)["copied_versions"] == 0
    assert len(new.get_bucket_lifecycle_configuration(Bucket=bucket)["Rules"]) == 1


def test_it_resumes_after_either_side_is_killed(own, minio):
    minio.s3.create_bucket(Bucket="many")
    minio.s3.put_bucket_versioning(Bucket="many", **VERSIONED)
    in_parallel(lambda n: minio.wire.ok("PUT", f"/many/{n % 400}", b"%d" % n), range(1100))
    connect(own, minio)
    ask(own, "run", follow=True)
    await_report(own, lambda report: report["copied_versions"], "it has begun")
    minio.kill()
    assert minio.url in await_state(own, "waiting")["waiting_for"]
    minio.start()
    before = ask(own, "report")["copied_versions"]
    await_report(own, lambda now: now["copied_versions"] >= min(before + 1, 1100), "it goes on")
    own.kill()
    own.start()
    report = await_state(own, "following")
    assert (report["copied_versions"], report["listed_versions"]) == (1100, 1100)
    assert report["complete"]
    assert history(client_of(own), "many") == history(minio.s3, "many")


def test_from_garage(own, garage):
    old, new = garage.s3, connect(own, garage)
    old.create_bucket(Bucket="data")
    for key in ODD_KEYS:
        old.put_object(Bucket="data", Key=key, Body=key.encode(), ContentType="a/b")
    put_in_parts(old, PARTS, Bucket="data", Key="parts", ContentType="a/b", Metadata={"m": "1"})
    cors = [{"AllowedOrigins": ["*"], "AllowedMethods": ["GET"]}]
    old.put_bucket_cors(Bucket="data", CORSConfiguration={"CORSRules": cors})
    old.put_bucket_website(Bucket="data", WebsiteConfiguration=WITH_ERRORS)
    assert run(own)["remarks"] == []
    assert WITH_ERRORS.items() <= new.get_bucket_website(Bucket="data").items()
    for key in [*ODD_KEYS, "parts"]:
        assert describe(new, Bucket="data", Key=key) == describe(old, Bucket="data", Key=key)
    assert part_sizes(new, Bucket="data", Key="parts") == list(map(len, PARTS))
    assert new.get_bucket_cors(Bucket="data")["CORSRules"] == cors
    old.put_object(Bucket="data", Key="parts", Body=b"short now")
    old.delete_object(Bucket="data", Key=ODD_KEYS[0])
    report = run(own, "--delete")
    assert (report["copied_versions"], report["removed_versions"]) == (1, 1)
    assert contents(new, "data") == contents(old, "data")


def test_from_seaweedfs(own, new_server):
    weed = new_server(SeaweedFS)
    old, new = weed.s3, connect(own, weed)
    for bucket in ["plain", "history"]:
        old.create_bucket(Bucket=bucket)
    for key in ODD_KEYS[:3]:
        old.put_object(Bucket="plain", Key=key, Body=key.encode())
    fill_with_history(old, "history")
    assert run(own)["remarks"] == []
    assert contents(new, "plain") == contents(old, "plain")
    # It calls the null version the latest too, so IsLatest is left out.
    ours, theirs = ([row[:2] + row[3:] for row in history(s3, "history")] for s3 in [new, old])
    assert ours == theirs
    assert contents(new, "history") == contents(old, "history")


def test_from_another_talus(own, new_node):
    other = new_node().start()
    old, new = client_of(other), connect(own, other)
    old.create_bucket(Bucket="data")
    fill_with_history(old, "data")
    for key in ODD_KEYS:
        old.put_object(Bucket="data", Key=key, Body=key.encode())
    old.put_bucket_versioning(Bucket="data", VersioningConfiguration={"Status": "Suspended"})
    assert run(own)["remarks"] == []
    assert_same_history(new, old, "data")
    old.put_object(Bucket="data", Key="doc", Body=b"the null version moves to the top")
    assert run(own)["copied_versions"] == 1
    assert_same_history(new, old, "data")
