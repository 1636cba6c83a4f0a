"""What an import does about conflicts, bad answers and crashes. The source is a mock."""

import hashlib
import json
import signal
import subprocess
import threading
import time

import pytest
from backups import back_up, restore
from importing import MockSource, Version, ask, await_report, await_state, client_of, command
from importing import KEYS, connect, contents, error, history, reasons, run
from node import BUILD, FAST_GC, ROOT_KEYS, clean_environment, wait_until

DATA = {"Bucket": "data"}
RULE = "<Rule><ID>{}</ID><Status>Enabled</Status><Filter>{}</Filter>{}</Rule>"
EXPIRY = "<Expiration><Days>9999</Days></Expiration>"
LOCK = "<ObjectLockConfiguration><ObjectLockEnabled>Enabled</ObjectLockEnabled>"
LOCK += "</ObjectLockConfiguration>"


@pytest.fixture
def source():
    made = MockSource()
    yield made
    made.close()
    assert {method for method, _ in made.requests} <= {"GET", "HEAD"}


@pytest.fixture
def own(new_node, source):
    node = new_node(*FAST_GC).start()
    node.s3 = connect(node, source)
    return node


@pytest.fixture
def gate(source):
    """Holds up each download of the key `held` until it is set."""
    event = threading.Event()
    event.is_reached = False

    def hold(key, query):
        if key == "held" and not query.keys() & {"partNumber", "HEAD"}:
            event.is_reached = True
            event.wait(90)

    source.meddle = hold
    yield event
    event.set()


def numbered(number, second=0, key="k"):
    return Version(key, b"%d" % number, f"version-{number:010}", second)


def ids(node):
    return [entry[1] for entry in history(node.s3, "data")]


def in_parts(key, *bodies):
    digests = b"".join(hashlib.md5(body).digest() for body in bodies)
    return Version(key, b"".join(bodies), etag=f"{hashlib.md5(digests).hexdigest()}-{len(bodies)}")


def test_nothing_written_to_talus_is_overwritten_or_brought_back(own, source):
    keys = ["deleted", "overwritten", "retagged", "untouched"]
    source.versions = [Version(key, b"first") for key in keys]
    run(own)
    own.s3.delete_object(Key="deleted", **DATA)
    own.s3.put_object(Key="overwritten", Body=b"ours", **DATA)
    own.s3.put_object_tagging(
        Key="retagged", Tagging={"TagSet": [{"Key": "a", "Value": "b"}]}, **DATA
    )
    assert run(own)["copied_versions"] == 0
    own.s3.put_object(Key="x", Body=b"ours", **DATA)
    own.s3.put_object(Key="y", Body=b"later", **DATA)
    source.versions = [Version(key, b"later") for key in [*keys, "x", "y"]]
    assert reasons(run(own, status=1)).keys() == {"deleted", "overwritten", "retagged", "x"}
    kept = {"overwritten": b"ours", "retagged": b"first", "x": b"ours", "y": b"later"}
    assert contents(own.s3, "data") == kept | {"untouched": b"later"}

    source.versions = [Version("z")]
    assert run(own)["deleted_only_at_source"] == 2
    assert run(own, "--delete")["removed_versions"] == 1
    assert contents(own.s3, "data") == kept | {"z": b""}


def test_a_write_during_the_download_wins(own, source, gate):
    source.versions = [Version("held", b"theirs")]
    ask(own, "run")
    wait_until(lambda: gate.is_reached, "the download has begun")
    own.s3.put_object(Key="held", Body=b"ours", **DATA)
    gate.set()
    assert "stays" in reasons(await_state(own, "finished"))["held"]
    assert contents(own.s3, "data") == {"held": b"ours"}


def test_delete_needs_the_source_to_say_that_a_version_is_gone(own, source):
    source.versions = [Version(key) for key in "abcd"]
    run(own)
    only_a = source.listing({"prefix": "a"})
    for listing, read, status in [
        (error(403, "AccessDenied"), error(404, "NoSuchKey"), 1),
        (source.listing({"prefix": "none"}), error(404, "NoSuchKey"), 0),
        (only_a, None, 0),
        (only_a, (404, {}, b"a proxy's page"), 0),
        (only_a, error(404, "NoSuchBucket"), 0),
    ]:
        source.meddle = lambda key, query: read if key else "max-keys" in query and listing
        assert run(own, "--delete", status=status)["removed_versions"] == 0
    assert len(contents(own.s3, "data")) == 4


def test_the_order_holds_across_pages_runs_failures_and_own_versions(own, source):
    source.enable_versioning()
    source.versions = [numbered(n) for n in range(8, 0, -1)]
    failing = {numbered(8).id, numbered(4).id}
    source.meddle = lambda key, query: query.get("versionId") in failing and error(403, "No")
    report = run(own, status=1)
    assert ["may be current" in note["reason"] for note in report["problems"]] == [True, False]
    failing.clear()
    for newer in [[], [numbered(11), numbered(10), numbered(9)], [numbered(12, 9)], [numbered(13)]]:
        source.versions = newer + source.versions
        run(own)
        assert ids(own) == [version.id for version in source.versions]
    ours = own.s3.put_object(Key="k", Body=b"ours", **DATA)["VersionId"]
    for number in [14, 15]:
        source.versions.insert(0, numbered(number))
        assert "below" in reasons(run(own), "remarks")["k"]
    assert ids(own) == [ours] + [version.id for version in source.versions]


def test_versions_go_below_an_object_from_before_versioning(own, source):
    own.s3.create_bucket(**DATA)
    own.s3.put_object(Key="k", Body=b"ours", **DATA)
    own.s3.put_bucket_versioning(VersioningConfiguration={"Status": "Enabled"}, **DATA)
    source.enable_versioning()
    for seconds in [[2, 1], [4, 3, 2, 1]]:
        source.versions = [numbered(second, second) for second in seconds]
        run(own)
        assert ids(own) == ["null"] + [version.id for version in source.versions]
    assert contents(own.s3, "data") == {"k": b"ours"}


@pytest.mark.parametrize("denied", ["tagging", "retention", "legal-hold"])
def test_labels_that_the_source_hides_from_these_keys_are_missed(own, source, denied):
    source.enable_versioning()
    source.settings["object-lock"] = LOCK
    source.versions = [numbered(1)]
    source.denied = {denied}
    assert "may not read" in "".join(reasons(run(own, status=1)).values())
    source.denied = set()
    run(own)
    assert contents(own.s3, "data") == {"k": b"1"}


@pytest.mark.parametrize("fault", ["rolled back", "unread hold"])
def test_rules_wait_while_they_could_expire_what_the_source_keeps(own, source, fault):
    source.enable_versioning()
    source.settings["object-lock"] = LOCK
    source.versions = [numbered(2), numbered(1)]
    run(own)
    source.settings["lifecycle"] = (
        f"<LifecycleConfiguration>{RULE.format('a', '', EXPIRY)}</LifecycleConfiguration>"
    )
    if fault == "rolled back":
        del source.versions[0]
    else:
        source.denied = {"legal-hold"}
    assert "lifecycle rules wait" in reasons(run(own, status=1)).get("data", "")
    assert own.wire.call("GET", "/data", query={"lifecycle": ""}).status == 404


def test_passing_faults_are_tried_again(own, source):
    source.versions = [Version(key, b"right") for key in ["cut", "flipped", "slow", "z"]]
    listing = source.listing({})[2]
    faults = {
        "": [(200, {}, listing[:-9])] * 2 + [(200, *error(500, "InternalError")[1:])] * 2,
        "cut": [(200, {"Content-Length": 5}, b"ri")],
        "flipped": [(200, {}, b"wrong")],
        "slow": [error(503, "SlowDown"), (429, {}, b"")],
    }

    def meddle(key, query):
        return (key or "max-keys" in query) and faults.get(key) and faults[key].pop()

    source.meddle = meddle
    run(own)
    assert not any(faults.values())
    assert set(contents(own.s3, "data").values()) == {b"right"}


def test_all_that_cannot_come_is_named(own, source):
    source.enable_versioning()
    source.settings["lifecycle"] = (
        f"<LifecycleConfiguration>{RULE.format('a', '', EXPIRY)}</LifecycleConfiguration>"
    )
    source.versions = [
        Version("corrupt", b"1", etag="0" * 32),
        Version("customer"),
        Version("etag", b"1", etag="no-md5"),
        Version("id", b"1", id="7"),
        Version("k" * 1025),
        Version("metadata", headers={"x-amz-meta-a": "v" * 3000}),
        Version("parts", b"12345", etag="0" * 32 + "-2"),
        Version("sum", b"1", etag="no-md5", headers={"x-amz-checksum-crc32": "AAAAAA=="}),
    ]
    source.meddle = lambda key, query: key == "customer" and error(400, "InvalidRequest")
    words = ["match its ETag", "SSE-C", "MD5", "version id", "1024", "metadata"]
    words += ["parts", "checksum"]
    for copied in [3, 0]:
        report = run(own, status=1)
        assert report["copied_versions"] == copied
        for version, word in zip(source.versions, words):
            assert word in reasons(report)[version.key]
        assert "lifecycle rules wait" in reasons(report)["data"]
    assert contents(own.s3, "data") == {"etag": b"1", "id": b"1", "parts": b"12345"}


def test_objects_that_change_or_vanish_while_they_are_read(own, source):
    source.versions = [Version("changes", b"old"), Version("vanishes")]

    def change(key, query):
        if key:
            source.versions = [Version("changes", b"newer", second=1)]

    source.meddle = change
    assert "deleted" in reasons(run(own), "remarks")["vanishes"]
    assert contents(own.s3, "data") == {"changes": b"newer"}


def test_unfinished_uploads_are_named_and_are_no_problem(own, source):
    root = "ListMultipartUploadsResult"
    source.settings["uploads"] = f"<{root}><Upload><Key>k</Key></Upload></{root}>"
    assert "unfinished multipart" in reasons(run(own), "remarks")["data"]


def test_a_listing_that_never_advances_ends(own, source):
    source.versions = [Version(key) for key in "abcd"]
    source.meddle = lambda key, query: "max-keys" in query and source.listing({})
    assert "does not advance" in reasons(run(own, status=1))["data"]


def test_a_long_report_is_cut_and_can_be_written_whole(own, source, tmp_path):
    source.page_size = 500
    source.versions = [Version(f"{n:01025}") for n in range(1200)]
    report = run(own, status=1)
    assert (report["problem_count"], len(report["problems"])) == (1200, 50)
    command(own, "report", "old", "--to", tmp_path / "all", status=1)
    notes = map(json.loads, (tmp_path / "all").read_text().splitlines())
    assert sorted(note["key"] for note in notes) == [version.key for version in source.versions]
    assert own.admin("remote", "remove", "old").returncode == 0
    assert command(own, "status") == {"imports": []}

    def is_cleared():
        # The importer takes a turn each second, which restarts in a row would never let it have.
        time.sleep(1.5)
        own.stop()
        has_rows = "!remote|import|" in own.census()
        own.start().await_log("ready")
        return not has_rows

    wait_until(is_cleared, "the import's rows are gone")


def test_policies_grant_no_more_and_rules_delete_no_more(own, source):
    def statement(effect, principal, action, **more):
        fields = {"Effect": effect, "Principal": principal, "Action": action}
        return fields | {"Resource": "arn:aws:s3:::*"} | more

    public = statement("Allow", {"AWS": ["*"]}, "s3:GetObject")
    named = statement("Allow", {"AWS": "arn:aws:iam::1:user/ann"}, "s3:*")
    policy = {"Version": "2012-10-17", "Statement": [named, public]}
    source.settings["policy"] = json.dumps(policy)
    rules = RULE.format("a", "", EXPIRY + "<Transition><Days>1</Days></Transition>")
    rules += RULE.format("b", "<Unknown>1</Unknown>", EXPIRY) + "<ExpiryUpdatedAt/>"
    source.settings["lifecycle"] = f"<LifecycleConfiguration>{rules}</LifecycleConfiguration>"
    text = reasons(run(own, status=1))["data"]
    assert "Statement 1" in text and "<Transition>" in text and "rule 2 is left out" in text
    assert json.loads(own.s3.get_bucket_policy(**DATA)["Policy"])["Statement"] == [public]
    kept = own.s3.get_bucket_lifecycle_configuration(**DATA)["Rules"]
    assert [rule["ID"] for rule in kept] == ["a"]
    policy["Statement"] = [public, statement("Deny", "*", "s3:*", Condition={"Odd": {"a": "b"}})]
    source.settings["policy"] = json.dumps(policy)
    assert "whole policy" in reasons(run(own, status=1))["data"]
    assert own.wire.call("GET", "/data", query={"policy": ""}).status == 404


def test_an_existing_bucket_keeps_its_owner_and_settings(own, source):
    source.versions = [Version("k")]
    own.admin("user", "create", "ann")
    own.admin("bucket", "create", "data", "--owner", "ann")
    assert "another user" in reasons(run(own, status=1))["data"]
    assert contents(own.s3, "data") == {}
    assert "another user" in reasons(run(own, "--buckets", "data"), "remarks")["data"]
    source.enable_versioning()
    problems = reasons(run(own, "--buckets", "data,absent", status=1))
    assert "Enable versioning" in problems["data"] and "NoSuchBucket" in problems["absent"]
    assert "Status" not in own.s3.get_bucket_versioning(**DATA)
    assert "--buckets" in own.admin("import", "run", "old", "--buckets", "a,,b").stderr


def test_a_crash_resumes_at_the_checkpoint_and_leaves_no_upload(own, source, gate):
    source.versions = [Version(key) for key in "abcdef"] + [in_parts("held", b"12", b"34")]
    ask(own, "run")
    wait_until(lambda: gate.is_reached, "the download has begun")
    await_report(own, lambda report: report["percent"], "there is an estimate")
    assert len(own.s3.list_multipart_uploads(**DATA)["Uploads"]) == 1
    own.kill()
    gate.set()
    source.requests.clear()
    own.start()
    assert await_state(own, "finished")["listed_versions"] == 7
    assert all("continuation-token" in path for _, path in source.requests if "max-keys" in path)
    assert "Uploads" not in client_of(own).list_multipart_uploads(**DATA)
    assert own.wire.read("/data/held") == b"1234"
    own.admin("bucket", "delete", "data", "--force")
    wait_until(own.is_drained, "collection has drained")
    own.stop()
    assert "!remote|imported|" not in own.census()


def test_ctrl_c_leaves_it_running_and_a_stop_says_what_is_missing(own, source, gate):
    source.versions = [Version("held")]
    env = clean_environment() | ROOT_KEYS | {"TALUS_ADMIN_URL": f"http://{own.admin_address}"}
    argv = [BUILD / "talus", "admin", "import", "run", "old"]
    with subprocess.Popen(argv, env=env, stderr=subprocess.PIPE, text=True) as watcher:
        wait_until(lambda: gate.is_reached, "the download has begun")
        watcher.send_signal(signal.SIGINT)
        assert "goes on in the server" in watcher.stderr.read()
    assert command(own, "status")["imports"][0]["state"] == "running"
    assert "Not everything" in command(own, "stop", "old", status=1)["summary"]


def test_a_restored_store_waits_until_it_is_resumed(own, new_node, source, tmp_path):
    ask(own, "run", follow=True)
    await_state(own, "following")
    back_up(own, tmp_path / "backups")
    own.stop()
    restored = new_node()
    restore(tmp_path / "backups", restored)
    source.versions = [Version("k", b"1")]
    source.requests.clear()
    await_state(restored.start(), "paused")
    time.sleep(1.5)  # The leader looks at its imports each second.
    assert source.requests == []
    restored.admin("resume")
    await_report(restored, lambda report: report["copied_versions"], "it goes on")


def test_another_leader_takes_over(cluster, source, gate):
    source.versions = [Version(key, b"1") for key in ["a", "held", "z"]]
    cluster.grow(3)
    leader, follower = cluster.leader(), cluster.follower()
    follower.command("remote", "add", "old", "--url", source.url, *KEYS)
    wait_until(lambda: ask(follower, "run"), "the import is ordered")
    wait_until(lambda: gate.is_reached, "the download has begun")
    cluster.kill(leader)
    gate.set()
    report = await_state(follower, "finished")
    assert (report["complete"], report["copied_versions"]) == (True, 3)
