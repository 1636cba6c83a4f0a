"""Quotas of buckets and users."""

import json
import threading

import pytest
from access import Caller, failure
from backups import back_up, report_of, restore
from cluster import in_parallel
from forms import form_body, post, sign_form
from iam import Keys, allow, fresh, new_account, trusts
from node import KIB, MIB, talus, wait_until
from tamper import Rows
from wire import SIGNED_CHUNKS, reply_on

FULL = (403, "QuotaExceeded")


def quota(node, *words):
    return report_of(node.admin("quota", *words, "--json"))


def listed(node, kind, name):
    rows = json.loads(node.admin_wire.ok("GET", "/admin/quotas").body)[f"{kind}s"]
    return next((row for row in rows if row[kind] == name), None)


def used(node, name, kind="bucket"):
    return listed(node, kind, name)["used_bytes"]


def problems(node):
    node.stop()
    return json.loads(talus("fsck", "--data", node.folder, "--json").stdout)["problems"]


def refusal_of_headers(wire, path, size, query=None):
    headers = {"content-length": str(size), "expect": "100-continue"}
    with wire.begin("PUT", path, query, headers) as connection:
        return reply_on(connection).error


def test_a_bucket_fills_to_the_byte_and_all_that_adds_none_still_works(node, wire, bucket, path):
    wire.ok("PUT", path, bytes(6 * KIB))
    row = {"bucket": bucket, "quota_bytes": 10 * KIB, "used_bytes": 6 * KIB, "upload_bytes": 0}
    assert quota(node, "set", bucket, "--size", "10KiB") == row
    assert row in quota(node, "list")["buckets"]
    buckets = report_of(node.admin("bucket", "list", "--json"))["buckets"]
    assert [each["quota_bytes"] for each in buckets if each["name"] == bucket] == [10 * KIB]
    assert wire.call("PUT", f"{path}2", bytes(4 * KIB + 1)).error == FULL
    wire.ok("PUT", f"{path}2", bytes(4 * KIB))
    assert "quota of the bucket, 10240 bytes" in wire.call("PUT", f"{path}3", b"x").text("Message")

    assert "refused" in quota(node, "set", bucket, "--size", "1KiB")["summary"]
    assert wire.call("PUT", path, bytes(6 * KIB + 1)).error == FULL
    wire.ok("PUT", path, b"x" * 6 * KIB)
    replace = {"x-amz-copy-source": path, "x-amz-metadata-directive": "REPLACE"}
    wire.ok("PUT", path, headers=replace)
    assert wire.read(path) == b"x" * 6 * KIB
    wire.ok("DELETE", f"{path}2")
    assert used(node, bucket) == 6 * KIB
    quota(node, "remove", bucket)
    wire.ok("PUT", f"{path}3", bytes(MIB))
    assert listed(node, "bucket", bucket) is None


def test_every_way_in_is_refused_and_early_if_the_size_is_known(node, wire, bucket, path):
    wire.ok("PUT", path, bytes(MIB))
    quota(node, "set", bucket, "--size", "1500KiB")
    new = f"/{bucket}/new"
    part = {"uploadId": wire.create_upload(new), "partNumber": 1}
    for query in [None, part]:
        assert refusal_of_headers(wire, new, MIB, query) == FULL
        assert wire.call("PUT", new, None, query, {"x-amz-copy-source": path}).error == FULL
        target, headers, _ = wire.sign("PUT", new, query)
        assert wire.send("PUT", target, headers, iter([bytes(MIB)])).error == FULL
    form = form_body(sign_form(wire, bucket, {"key": "new"}), bytes(MIB))
    assert post(wire, bucket, form).error == FULL
    assert (wire.call("GET", new).status, used(node, bucket)) == (404, MIB)


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_client_that_sends_a_long_body_before_it_reads_hears_why(
    node, wire, bucket, path, is_chunked
):
    quota(node, "set", bucket, "--size", "1MiB")
    data = bytes(48 * MIB)
    headers = {"content-encoding": "aws-chunked", "x-amz-decoded-content-length": str(len(data))}
    target, headers, signer = wire.sign("PUT", path, None, headers, SIGNED_CHUNKS)
    body = signer.frame(data, MIB, SIGNED_CHUNKS)
    assert wire.send("PUT", target, headers, iter([body]) if is_chunked else body).error == FULL


def test_a_body_without_a_length_is_not_stored_far_beyond_the_quota(new_node, rng):
    node = new_node().start()
    node.wire.ok("PUT", "/data")
    quota(node, "set", "data", "--size", "1MiB")
    target, headers, _ = node.wire.sign("PUT", "/data/key")
    body = (rng.randbytes(MIB) for _ in range(48))
    assert node.wire.send("PUT", target, headers, body).error == FULL
    assert node.status()["stored_bytes"] < 10 * MIB


def test_a_write_is_judged_again_when_it_commits(node, wire, bucket, path):
    quota(node, "set", bucket, "--size", "1KiB")
    with wire.begin("PUT", path, headers={"content-length": "4", "expect": "100-continue"}) as slow:
        assert slow.recv(100).startswith(b"HTTP/1.1 100")
        wire.ok("PUT", f"{path}2", bytes(KIB))
        slow.sendall(b"slow")
        assert reply_on(slow).error == FULL


def test_old_versions_count(node, s3, wire, bucket, path):
    s3.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Enabled"})
    quota(node, "set", bucket, "--size", "2KiB")
    first, _ = (s3.put_object(Bucket=bucket, Key="key", Body=bytes(KIB)) for _ in range(2))
    assert refusal_of_headers(wire, path, 1) == FULL
    assert s3.delete_object(Bucket=bucket, Key="key")["DeleteMarker"]
    with pytest.raises(s3.exceptions.ClientError, match="QuotaExceeded"):
        s3.put_object(Bucket=bucket, Key="key", Body=b"x")
    s3.delete_object(Bucket=bucket, Key="key", VersionId=first["VersionId"])
    wire.ok("PUT", path, bytes(KIB))


def test_open_uploads_count_and_can_be_ended_over_the_quota(node, wire, bucket, path):
    kept, aborted = wire.create_upload(path), wire.create_upload(path)
    for upload, number in [(kept, 1), (kept, 2), (aborted, 1)]:
        assert wire.put_part(path, upload, number, bytes(4 * KIB)).status == 200
    assert quota(node, "set", bucket, "--size", "1KiB")["upload_bytes"] == 12 * KIB
    assert wire.put_part(path, kept, 1, bytes(4 * KIB + 1)).error == FULL
    assert wire.put_part(path, kept, 1, bytes(3 * KIB)).status == 200
    assert used(node, bucket) == 11 * KIB
    assert wire.complete(path, kept, [(1, bytes(3 * KIB))]).status == 200
    assert used(node, bucket) == 7 * KIB
    wire.ok("DELETE", path, query={"uploadId": aborted})
    assert (used(node, bucket), listed(node, "bucket", bucket)["upload_bytes"]) == (3 * KIB, 0)


def test_a_users_quota_counts_the_buckets_that_it_owns(node, wire, bucket):
    user = Caller(node, "team")
    assert "limits nothing" in quota(node, "set", "--user", user.name, "--size", "1KiB")["summary"]
    first, second = user.new_bucket(), user.new_bucket()
    user.wire.ok("PUT", f"/{first}/key", bytes(KIB - 3))
    row = {"user": user.name, "quota_bytes": KIB, "used_bytes": KIB, "owned_buckets": 2}
    assert row in quota(node, "list")["users"]
    for writer in [user.wire, wire]:
        assert "the bucket's owner" in writer.call("PUT", f"/{second}/more", b"x").text("Message")
    wire.ok("PUT", f"/{bucket}/key", bytes(2 * KIB))
    assert node.metrics()['talus_quotas_nearly_full{kind="user"}'] == 1
    assert user.name not in node.metrics_text()

    node.admin_wire.ok("DELETE", f"/admin/buckets/{first}", query={"force": "true"})
    user.wire.ok("PUT", f"/{second}/more", bytes(KIB - 3))
    quota(node, "remove", "--user", user.name)
    user.wire.ok("PUT", f"/{second}/more", bytes(5 * KIB))
    assert quota(node, "set", "--user", user.name, "--size", "1MiB")["used_bytes"] == 5 * KIB + 3


@pytest.mark.parametrize(
    "words, reason",
    [
        (["set", "--size", "1GiB"], "usage"),
        (["set", "data", "--user", "root", "--size", "1GiB"], "usage"),
        (["set", "data"], "--size"),
        (["set", "data", "--size", "0"], "at least 1KiB"),
        (["set", "data", "--size", "1GiB"], "No bucket"),
        (["set", "--user", "nobody", "--size", "1GiB"], "No user"),
        (["remove", "data", "--size", "1GiB"], "does not take"),
    ],
)
def test_a_bad_command_says_why(node, words, reason):
    result = node.admin("quota", *words)
    assert result.returncode != 0 and reason in result.stderr


def test_a_quota_goes_with_its_bucket_or_user(new_node):
    node = new_node().start()
    for _ in range(2):
        for words in [["user", "create", "ann"], ["bucket", "create", "data", "--owner", "ann"]]:
            assert node.admin(*words).returncode == 0
        node.wire.ok("PUT", "/data/key", bytes(2 * KIB))
        assert quota(node, "list") == {"buckets": [], "users": []}
        quota(node, "set", "data", "--size", "1KiB")
        assert quota(node, "set", "--user", "ann", "--size", "1KiB")["used_bytes"] == 2 * KIB
        for words in [["bucket", "delete", "data", "--force"], ["user", "delete", "ann"]]:
            assert node.admin(*words).returncode == 0
    wait_until(lambda: node.metrics()["talus_gc_pending_buckets"] == 0, "the buckets are cleared")
    assert problems(node) == []
    assert Rows(node.folder).run("list", b"!s3|quota|") == ""


def test_a_users_total_stays_exact_when_it_is_set_and_a_bucket_deleted_under_load(new_node):
    node = new_node().start()
    user = Caller(node, "team")
    kept, doomed = user.new_bucket(), user.new_bucket()
    is_done = threading.Event()

    def take_part(role):
        if role == 0:
            quota(node, "set", "--user", user.name, "--size", "1GiB")
            node.admin_wire.ok("DELETE", f"/admin/buckets/{doomed}", query={"force": "true"})
            is_done.set()
        for step in range(2000):
            if is_done.is_set():
                break
            user.wire.call("PUT", f"/{[kept, doomed][role % 2]}/{role}-{step}", b"12345")

    in_parallel(take_part, range(8))
    wait_until(lambda: node.metrics()["talus_gc_pending_buckets"] == 0, "the bucket is cleared")
    assert used(node, user.name, "user") == node.status()["logical_bytes"]
    assert problems(node) == []


def test_uploads_from_format_1_are_counted(new_node):
    node = new_node("--hold-format").start()
    uploads = {}
    for name in ["limited", "owned", "resumed", "aborted"]:
        node.wire.ok("PUT", f"/{name}")
        uploads[name] = node.wire.create_upload(f"/{name}/key")
        for number in [1, 2]:
            node.wire.put_part(f"/{name}/key", uploads[name], number, bytes(2 * KIB))
    assert "format" in node.admin("quota", "set", "limited", "--size", "1MiB").stderr
    assert problems(node) == []
    node.flags = [flag for flag in node.flags if flag != "--hold-format"]
    node.start()

    assert quota(node, "set", "limited", "--size", "1MiB")["used_bytes"] == 4 * KIB
    node.wire.put_part("/resumed/key", uploads["resumed"], 1, bytes(KIB))
    assert node.metrics()['talus_bucket_upload_bytes{bucket="resumed"}'] == 3 * KIB
    node.wire.ok("DELETE", "/aborted/key", query={"uploadId": uploads["aborted"]})
    assert problems(node) == []
    node.start()
    assert quota(node, "set", "--user", "root", "--size", "1MiB")["used_bytes"] == 11 * KIB
    assert node.wire.complete("/owned/key", uploads["owned"], [(2, bytes(2 * KIB))]).status == 200
    assert used(node, "root", "user") == 9 * KIB
    assert problems(node) == []


def test_a_backup_keeps_quotas_and_fsck_finds_a_wrong_count(new_node, tmp_path):
    source, target = new_node().start(), new_node()
    source.wire.ok("PUT", "/data")
    source.wire.put_part("/data/key", source.wire.create_upload("/data/key"), 1, bytes(KIB))
    for holder in [["data"], ["--user", "root"]]:
        quota(source, "set", *holder, "--size", "1KiB")
    back_up(source, tmp_path / "backups")
    restore(tmp_path / "backups", target)
    assert quota(target.start(), "list") == quota(source, "list")
    assert target.wire.call("PUT", "/data/more", b"x").error == FULL
    assert problems(target) == []

    for prefix in [b"!s3|quota|data", b"!s3|upload|tally|"]:
        Rows(target.folder).change(prefix, b"", lambda value: value[:-9] + b"\x01" + value[-8:])
    report = talus("fsck", "--data", target.folder).stdout
    for text in ["the user root", "owner's quota", "an open upload", "in open uploads"]:
        assert text in report


def test_metrics_name_the_largest_buckets_and_the_fullest(new_node):
    node = new_node().start()

    def fill(number):
        node.wire.ok("PUT", f"/b{number:03}")
        node.wire.ok("PUT", f"/b{number:03}/key", bytes(1000 + number))

    in_parallel(fill, range(110))
    quota(node, "set", "b000", "--size", "1KiB")
    metrics = node.metrics()
    named = {name.split('"')[1] for name in metrics if name.startswith("talus_bucket_used_bytes")}
    assert named == {f"b{number:03}" for number in [0, *range(10, 110)]}
    gauges = ["used_bytes", "objects", "quota_bytes"]
    assert [metrics[f'talus_bucket_{name}{{bucket="b000"}}'] for name in gauges] == [1000, 1, KIB]
    assert metrics['talus_quotas_nearly_full{kind="bucket"}'] == 1


def test_writers_on_three_nodes_pass_a_quota_by_no_more_than_is_in_flight(cluster):
    nodes = cluster.grow(3)
    writers, size, limit = 6, 20 * KIB, 1000 * KIB
    for name, holder in [("first", ["first"]), ("second", ["--user", "root"])]:
        nodes[0].make_bucket(f"/{name}")
        nodes[0].admin_json("quota", "set", *holder, "--size", "1000KiB")

        def write_until_refused(writer):
            for step in range(limit // size + 1):
                reply = nodes[writer % 3].call("PUT", f"/{name}/{writer}-{step}", bytes(size))
                if reply.status != 200:
                    return reply.error

        assert list(in_parallel(write_until_refused, range(writers))) == [FULL] * writers
        stored = sum(map(int, nodes[1].call("GET", f"/{name}").texts("Contents/Size")))
        assert limit <= stored <= limit + (writers - 1) * size
        assert all(node.call("PUT", f"/{name}/late", b"x").error == FULL for node in nodes)
        nodes[0].admin_json("bucket", "delete", name, "--force")


def test_the_quota_of_an_accounts_holder_is_the_whole_teams(node):
    team = new_account(node)
    quota(node, "set", "--user", team.name, "--size", "1KiB")
    member = team.new_user(allow("s3:*"))
    role = team.new_role(trusts(team.account), allow("s3:*"))
    writers = [
        team,
        member,
        member.session_of(member.sts.get_session_token()),
        team.new_user(allow("sts:AssumeRole")).assume(role),
    ]
    buckets = [writer.new_bucket() for writer in writers]
    team.s3.put_object(Bucket=buckets[0], Key="rest", Body=bytes(KIB - 3 * len(writers)))
    for writer, name in zip(writers, buckets):
        assert failure(writer.s3.put_object, Bucket=name, Key="more", Body=b"x") == FULL
    quota(node, "remove", "--user", team.name)


def test_a_user_can_be_renamed_once_its_quota_is_removed(node):
    root = Keys(node)
    names = {"UserName": root.new_user().name, "NewUserName": fresh()}
    quota(node, "set", "--user", names["UserName"], "--size", "1KiB")
    assert failure(root.iam.update_user, **names)[0] == 409
    quota(node, "remove", "--user", names["UserName"])
    root.iam.update_user(**names)
