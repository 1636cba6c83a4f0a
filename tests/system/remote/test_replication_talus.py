"""Replicating from one Talus to another."""

import json
from datetime import datetime, timedelta, timezone

import pytest
from access import Caller, statement
from cluster import in_parallel, reserve_port
from node import MIB, ROOT_KEYS, Node, talus, wait_until
from relay import Relay
from sites import (
    MASTER_KEY,
    add_remote,
    await_queue,
    await_trouble,
    command,
    failures,
    history,
    new_bucket,
    put_in_parts,
    put_rules,
    queue_of,
    read,
    root_client,
    rule,
    status_of,
)

LOCKED = {"ObjectLockEnabledForBucket": True}


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    """Two nodes with different master keys. The first knows the second as `remote`."""
    envs = [ROOT_KEYS | MASTER_KEY, ROOT_KEYS | {"TALUS_MASTER_KEY": "cd" * 32}]
    nodes = [Node(tmp_path_factory.mktemp("site"), ["--behind-tls-proxy"], env) for env in envs]
    for node in nodes:
        node.s3 = root_client(node.start())
    nodes[0].remote = add_remote(nodes[0], nodes[1].url)
    yield nodes
    for node in nodes:
        node.stop()
    for node in nodes:
        assert talus("fsck", "--data", node.folder).returncode == 0


@pytest.fixture
def fixed_node(new_node):
    """It keeps its address across restarts."""
    with reserve_port() as port:
        yield new_node("--listen", "{}:{}".format(*port.getsockname())).start()


def pair(sites, **options):
    here, there = sites
    bucket = new_bucket(there.s3, new_bucket(here.s3, **options), **options)
    put_rules(here.s3, bucket, here.remote, rule(bucket))
    return bucket


def in_days(days):
    return datetime.now(timezone.utc).replace(microsecond=0) + timedelta(days)


def description(node, bucket, key, version):
    query = {"versionId": version}
    head = node.wire.ok("HEAD", f"/{bucket}/{key}", b"", query, {"x-amz-checksum-mode": "ENABLED"})
    own = {"date", "x-amz-request-id", "x-amz-replication-status"}
    headers = {name: value for name, value in head.headers.items() if name.lower() not in own}
    parts = {"x-amz-object-attributes": "ETag,Checksum,ObjectParts,StorageClass"}
    attributes = node.wire.ok("GET", f"/{bucket}/{key}", b"", query | {"attributes": ""}, parts)
    tags = node.s3.get_object_tagging(Bucket=bucket, Key=key, VersionId=version)["TagSet"]
    return headers, attributes.body, tags, read(node.s3, bucket, key, VersionId=version)


def test_old_and_new_versions_arrive_as_they_are(sites, rng):
    here, there = sites
    s3 = here.s3
    bucket = new_bucket(there.s3, new_bucket(s3, is_versioned=False))
    s3.put_object(Bucket=bucket, Key="old", Body=b"null version")
    s3.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Enabled"})
    in_parallel(lambda i: here.wire.ok("PUT", f"/{bucket}/many/{i % 3}", b"%d" % i), range(1100))
    s3.delete_object(Bucket=bucket, Key="old")
    put_rules(s3, bucket, here.remote, rule(bucket))

    extras = {"Metadata": {"a": "b  c"}, "ContentType": "text/x", "Tagging": "a%20b=c%26d"}
    extras |= {"StorageClass": "GLACIER", "ContentEncoding": "gzip", "ACL": "public-read"}
    s3.put_object(Bucket=bucket, Key="a b+é/../%", Body=rng.randbytes(MIB), **extras)
    s3.put_object(Bucket=bucket, Key="empty", ChecksumAlgorithm="SHA256")
    s3.put_object(Bucket=bucket, Key="sealed", Body=b"x" * MIB, ServerSideEncryption="AES256")
    put_in_parts(s3, bucket, "parts", rng.randbytes(6 * MIB), **extras)
    put_in_parts(s3, bucket, "sealed parts", b"y" * 6 * MIB, ServerSideEncryption="AES256")
    put_in_parts(s3, bucket, "summed", b"z" * 6 * MIB, ChecksumAlgorithm="SHA256")
    s3.copy_object(Bucket=bucket, Key="copy", CopySource=f"{bucket}/parts")
    await_queue(here, bucket)
    assert history(there.s3, bucket) == history(s3, bucket)
    for key, version, etag in history(s3, bucket, ["Key", "VersionId", "ETag"]):
        if etag and not key.startswith("many/"):
            copy = description(there, bucket, key, version)
            assert copy == description(here, bucket, key, version), key
    assert [status_of(site.s3, bucket, "parts") for site in sites] == ["COMPLETED", "REPLICA"]
    grants = there.s3.get_object_acl(Bucket=bucket, Key="parts")["Grants"]
    assert [grant["Grantee"]["Type"] for grant in grants] == ["CanonicalUser"]

    before = history(there.s3, bucket)
    for key, version in history(s3, bucket, ["Key", "VersionId"]):
        if key in ["old", "copy"]:
            s3.delete_object(Bucket=bucket, Key=key, VersionId=version)
    s3.delete_bucket_replication(Bucket=bucket)
    put_rules(s3, bucket, here.remote, rule(bucket))
    await_queue(here, bucket)
    assert history(there.s3, bucket) == before
    assert "Uploads" not in there.s3.list_multipart_uploads(Bucket=bucket)


@pytest.mark.parametrize("encryption", [{}, {"ServerSideEncryption": "AES256"}])
def test_a_near_copy_sends_only_its_new_chunks_compressed(sites, rng, encryption):
    here, there = sites
    user = Caller(there, "backup")
    bucket = new_bucket(there.s3, new_bucket(here.s3))
    command(there, "bucket", "allow", bucket, user.name, "read-write")
    first = rng.randbytes(4 * MIB).hex().encode()
    second = first[:MIB] + b"a new row" + first[MIB:]
    with Relay(there.address) as relay:
        keys = user.wire.access_key, user.wire.secret_key
        remote = add_remote(here, f"http://{relay.address}", *keys)

        def cost(*objects):
            before = sum(map(len, relay.streams))
            for key, data, put in objects:
                put(here.s3, bucket, key, data, **encryption)
            put_rules(here.s3, bucket, remote, rule(bucket))
            await_queue(here, bucket)
            for key, data, _ in objects:
                assert read(there.s3, bucket, key) == data
            spent = sum(map(len, relay.streams)) - before
            print(f"{objects[0][0]}: {spent / 1024:.0f} KiB")
            return spent

        def whole(s3, bucket, key, data, **options):
            s3.put_object(Bucket=bucket, Key=key, Body=data, **options)

        # Both wait in the queue together.
        assert cost(("dump-0411", first, whole), ("dump-0412", second, whole)) < 0.6 * len(first)
        assert cost(("elsewhere/x", second[: 3 * MIB] + first[3 * MIB :], whole)) < 0.3 * MIB
        assert cost(("parts", second, put_in_parts)) < 0.4 * MIB
        # What the user may not read there is sent, although the destination has it.
        deny = statement("Deny", "s3:GetObject", f"{bucket}/*", who=user.name)
        policy = json.dumps({"Version": "2012-10-17", "Statement": [deny]})
        there.s3.put_bucket_policy(Bucket=bucket, Policy=policy)
        assert cost(("unreadable", first, whole)) > 0.4 * len(first)
        here.s3.delete_bucket_replication(Bucket=bucket)


def test_a_damaged_base_at_the_destination_is_not_copied(new_node, rng):
    here, there = new_node().start(), new_node().start()
    bucket = new_bucket(root_client(there), new_bucket(root_client(here)))
    put_rules(root_client(here), bucket, add_remote(here, there.url), rule(bucket))
    here.wire.ok("PUT", f"/{bucket}/first", data := rng.randbytes(MIB))
    await_queue(here, bucket)
    with open(there.packs()[0], "r+b") as pack:
        pack.seek(pack.read().index(data[:100]))
        pack.write(bytes(100))
    here.wire.ok("PUT", f"/{bucket}/second", data + b"more")
    await_queue(here, bucket)
    assert there.wire.read(f"/{bucket}/second") == data + b"more"
    assert here.metrics()["talus_replication_sent_bytes_total"] > 2 * MIB


def test_two_sites_agree_and_send_nothing_back(sites):
    here, there = sites
    bucket = new_bucket(there.s3, new_bucket(here.s3))

    def write(turn):
        s3 = sites[turn % 2].s3
        s3.put_object(Bucket=bucket, Key=f"key{turn % 3}", Body=b"%d" % turn)
        if turn % 5 == 0:
            s3.delete_object(Bucket=bucket, Key="key0")

    in_parallel(write, range(12))
    sent = [site.metrics()["talus_replication_sent_versions_total"] for site in sites]
    put_rules(here.s3, bucket, here.remote, rule(bucket))
    put_rules(there.s3, bucket, add_remote(there, here.url), rule(bucket))
    in_parallel(write, range(12, 30))
    for site in sites * 2:
        await_queue(site, bucket)
    assert history(here.s3, bucket) == history(there.s3, bucket)
    total = sum(site.metrics()["talus_replication_sent_versions_total"] for site in sites)
    assert len(history(here.s3, bucket)) == total - sum(sent) == 36


def test_tags_and_locks_follow_but_no_lock_is_weakened(sites):
    here, there = sites
    bucket = pair(sites, **LOCKED)
    default = {"DefaultRetention": {"Mode": "GOVERNANCE", "Days": 2}}
    lock = {"ObjectLockEnabled": "Enabled", "Rule": default}
    there.s3.put_object_lock_configuration(Bucket=bucket, ObjectLockConfiguration=lock)
    name = {"Bucket": bucket, "Key": "key"}

    def copy():
        await_queue(here, bucket)
        head = there.s3.head_object(**name)
        return head["ObjectLockRetainUntilDate"], head.get("ObjectLockLegalHoldStatus")

    def retain(until, hold):
        retention = {"Mode": "GOVERNANCE", "RetainUntilDate": until}
        here.s3.put_object_retention(**name, Retention=retention, BypassGovernanceRetention=True)
        here.s3.put_object_legal_hold(**name, LegalHold={"Status": hold})

    here.s3.put_object(**name, Body=b"x", Tagging="a=b")
    assert in_days(1) < copy()[0] < in_days(3)
    retain(later := in_days(9), "ON")
    here.s3.delete_object_tagging(**name)
    assert copy() == (later, "ON")
    assert there.s3.get_object_tagging(**name)["TagSet"] == []
    retain(in_days(5), "OFF")
    assert copy() == (later, "ON")


def test_tags_that_change_back_are_sent_although_the_receipt_had_them(sites):
    here, there = sites
    bucket = pair(sites)
    name = {"Bucket": bucket, "Key": "key"}
    first, second = ({"TagSet": [{"Key": "a", "Value": value}]} for value in "12")
    here.s3.put_object(**name, Body=b"x", Tagging="a=1")
    await_queue(here, bucket)
    # The copy has the second tags and the source does not know, as after a sender's crash.
    there.s3.put_object_tagging(**name, Tagging=second)
    for tagging in [second, first]:
        here.s3.put_object_tagging(**name, Tagging=tagging)
    await_queue(here, bucket)
    assert there.s3.get_object_tagging(**name)["TagSet"] == first["TagSet"]


def test_lifecycle_markers_are_not_sent(sites):
    here, there = sites
    bucket = pair(sites)
    here.s3.put_object(Bucket=bucket, Key="key", Body=b"x")
    await_queue(here, bucket)
    expiry = {"Status": "Enabled", "Filter": {}, "Expiration": {"Date": datetime(2020, 1, 1)}}
    rules = {"Rules": [expiry]}
    here.s3.put_bucket_lifecycle_configuration(Bucket=bucket, LifecycleConfiguration=rules)
    command(here, "lifecycle", "run")
    put_rules(here.s3, bucket, here.remote, rule(bucket))
    await_queue(here, bucket)
    assert [len(history(site.s3, bucket)) for site in sites] == [2, 1]


def test_failures_are_named_and_block_nothing_else(sites):
    here, there = sites
    user = Caller(there, "owner")
    bucket = new_bucket(user.s3, new_bucket(here.s3, is_versioned=False), is_versioned=False)
    for s3, body in [(here.s3, b"ours"), (user.s3, b"theirs")]:
        s3.put_object(Bucket=bucket, Key="null", Body=body)
        s3.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Enabled"})
    user.set_policy(bucket, statement("Deny", "s3:PutObject", f"{bucket}/denied"))
    remote = add_remote(here, there.url, user.wire.access_key, user.wire.secret_key)
    put_rules(here.s3, bucket, remote, rule(bucket))
    customer = {"SSECustomerAlgorithm": "AES256", "SSECustomerKey": "k" * 32}
    for key, options in [("denied", {}), ("customer", customer), ("customer", {}), ("null", {})]:
        here.s3.put_object(Bucket=bucket, Key=key, Body=b"new", **options)
    await_queue(here, bucket, failed=3)
    reasons = failures(here, bucket)
    assert "SSE-C" in reasons["customer"] and "AccessDenied" in reasons["denied"]
    assert "different version" in reasons["null"]
    assert status_of(here.s3, bucket, "denied") == "FAILED"
    assert here.metrics()[f'talus_replication_failed_versions{{remote="{remote}"}}'] == 3
    assert read(user.s3, bucket, "customer") == read(user.s3, bucket, "null") == b"new"
    assert read(user.s3, bucket, "null", VersionId="null") == b"theirs"

    user.s3.delete_bucket_policy(Bucket=bucket)
    command(here, "replication", "retry", bucket)
    here.s3.delete_object(Bucket=bucket, Key="null", VersionId="null")
    await_queue(here, bucket, failed=1)


def test_versions_wait_for_room_in_the_destinations_quota(sites, rng):
    here, there = sites
    bucket = pair(sites)
    command(there, "quota", "set", bucket, "--size", "1KiB")
    here.s3.put_object(Bucket=bucket, Key="whole", Body=rng.randbytes(8 * MIB))
    put_in_parts(here.s3, bucket, "parts", rng.randbytes(6 * MIB))
    await_queue(here, bucket, failed=2)
    assert all("QuotaExceeded" in reason for reason in failures(here, bucket).values())
    command(there, "quota", "remove", bucket)
    command(here, "replication", "retry", bucket)
    await_queue(here, bucket)
    assert history(there.s3, bucket) == history(here.s3, bucket)


def test_a_full_destination_takes_tags_and_knows_what_it_has(sites):
    here, there = sites
    bucket = pair(sites)
    here.s3.put_object(Bucket=bucket, Key="key", Body=bytes(1024))
    await_queue(here, bucket)
    command(there, "quota", "set", bucket, "--size", "1KiB")
    tags = [{"Key": "a", "Value": "b"}]
    here.s3.put_object_tagging(Bucket=bucket, Key="key", Tagging={"TagSet": tags})
    await_queue(here, bucket)
    here.s3.delete_bucket_replication(Bucket=bucket)
    put_rules(here.s3, bucket, here.remote, rule(bucket))
    await_queue(here, bucket)
    assert there.s3.get_object_tagging(Bucket=bucket, Key="key")["TagSet"] == tags


def test_a_destination_that_is_made_anew_gets_nothing_unasked(sites):
    here, there = sites
    bucket = pair(sites)
    here.s3.put_object(Bucket=bucket, Key="first", Body=b"x")
    await_queue(here, bucket)
    command(there, "bucket", "delete", bucket, "--force")
    new_bucket(there.s3, bucket)
    here.s3.put_object(Bucket=bucket, Key="second", Body=b"x")
    await_trouble(here, bucket, "replaced")
    assert history(there.s3, bucket) == []
    here.s3.delete_bucket_replication(Bucket=bucket)
    put_rules(here.s3, bucket, here.remote, rule(bucket))
    await_queue(here, bucket)
    assert history(there.s3, bucket) == history(here.s3, bucket)


def test_an_encrypted_object_never_arrives_in_the_clear(sites, node, s3):
    here = sites[0]
    bucket = new_bucket(s3, new_bucket(here.s3))
    put_rules(here.s3, bucket, add_remote(here, node.url), rule(bucket))
    here.s3.put_object(Bucket=bucket, Key="key", Body=b"x", ServerSideEncryption="AES256")
    await_queue(here, bucket, failed=1)
    assert "MASTER_KEY" in failures(here, bucket)["key"] and history(s3, bucket) == []


def test_an_outage_and_a_crash_lose_nothing(new_node, fixed_node, rng):
    here, there = new_node().start(), fixed_node
    bucket = new_bucket(root_client(there), new_bucket(root_client(here)))
    remote = add_remote(here, there.url)
    put_rules(root_client(here), bucket, remote, rule(bucket))
    there.kill()
    in_parallel(lambda i: here.wire.ok("PUT", f"/{bucket}/{i % 50}", b"%d" % i), range(300))
    put_in_parts(root_client(here), bucket, "parts", data := rng.randbytes(11 * MIB))
    await_trouble(here, bucket, "No answer")
    wait_until(lambda: here.metrics()["talus_change_log_entries"] == 0, "the log is trimmed")
    row = here.status()["replication"][0]
    assert (row["remote"], row["pending"], row["failed"], row["held"]) == (remote, 301, 0, 1)
    assert status_of(root_client(here), bucket, "0") == "PENDING"

    there.start()
    wait_until(lambda: queue_of(here, bucket)["pending"] < 301, "sending begins")
    here.kill()
    await_queue(here.start(), bucket)
    assert history(root_client(there), bucket) == history(root_client(here), bucket)
    assert read(root_client(there), bucket, "parts") == data
    assert queue_of(here, bucket)["trouble"] is None


def test_a_new_leader_goes_on(cluster, sites):
    cluster.grow(3)
    leader, there = cluster.leader(), sites[1]
    follower = cluster.others(leader)[0]
    wait_until(lambda: follower.status()["format"] == 2, "the level has risen")
    bucket = new_bucket(root_client(there), new_bucket(root_client(follower)))
    put_rules(root_client(follower), bucket, add_remote(follower, there.url), rule(bucket))
    in_parallel(lambda i: follower.put(f"/{bucket}/{i % 9}", b"%d" % i), range(60))
    cluster.kill(leader)
    in_parallel(lambda i: follower.put(f"/{bucket}/{i % 9}", b"%d" % i), range(20))
    await_queue(follower, bucket)
    assert history(root_client(there), bucket) == history(root_client(follower), bucket)


def test_a_restored_store_sends_only_once_it_is_resumed(new_node, fixed_node, tmp_path):
    here, there = new_node().start(), fixed_node
    bucket = new_bucket(root_client(there), new_bucket(root_client(here)))
    remote = add_remote(here, there.url)
    there.stop()
    put_rules(root_client(here), bucket, remote, rule(bucket))
    here.wire.ok("PUT", f"/{bucket}/key", b"x" * MIB)
    command(here, "backup", "--to", tmp_path / "backup")
    here.stop()
    there.start()
    restored = new_node()
    result = talus("restore", "--from", tmp_path / "backup", "--data", restored.folder)
    assert result.returncode == 0, result.stderr
    restored.start().wire.ok("PUT", f"/{bucket}/later", b"x")
    wait_until(lambda: restored.metrics()["talus_change_log_entries"] == 0, "the log is trimmed")
    assert "replication" in restored.status()["paused"]["waiting"]
    assert history(root_client(there), bucket) == []
    command(restored, "resume")
    await_queue(restored, bucket)
    assert history(root_client(there), bucket) == history(root_client(restored), bucket)
