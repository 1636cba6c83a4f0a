"""Users, their keys and their grants, through `talus admin`."""

import json
import re
import subprocess
import uuid

import pytest
from cluster import PatientWire
from node import ACCESS_KEY, BUILD, ROOT_KEYS, clean_environment, refusal, wait_until
from wire import UNSIGNED, sha256_hex

UNKNOWN_KEY = (403, "InvalidAccessKeyId")


def done(node, *words):
    result = node.admin(*words, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def refused(node, *words):
    result = node.admin(*words, "--json")
    assert result.returncode == 1, result.stdout
    answer = json.loads(result.stdout)
    return f"{answer['code']}: {answer['message']}"


def listed(node, kind, name):
    return {row["name"]: row for row in done(node, kind, "list")[f"{kind}s"]}.get(name)


def client(wire, keys):
    return wire.but(access_key=keys["access_key"], secret_key=keys["secret_key"])


def whoami(wire, keys):
    reply = client(wire, keys).call("GET", "/")
    return reply.text("Owner/ID") if reply.status == 200 else reply.error


def key_flags(keys):
    return ["--access-key", keys["access_key"], "--secret-key", keys["secret_key"]]


@pytest.fixture
def name():
    return f"u-{uuid.uuid4().hex}"


@pytest.fixture
def keys(node, name):
    return done(node, "user", "create", name, "--email", f"{name}@Example.com")


def test_a_secret_is_shown_once_and_never_logged(node, wire, name, keys):
    assert re.fullmatch("[0-9A-F]{20} [0-9a-f]{40}", "{access_key} {secret_key}".format(**keys))
    assert whoami(wire, keys) == name
    row = listed(node, "user", name)
    assert row.pop("created").endswith("Z")
    assert row == {
        "name": name,
        "enabled": True,
        "access_key": keys["access_key"],
        "old_access_key": None,
        "email": f"{name}@Example.com",
        "can_create_buckets": False,
        "confined": False,
        "holds_account": None,
        "imported": False,
    }
    table = node.admin("user", "list").stdout
    assert f"{name} yes {keys['access_key']} - " in " ".join(table.split())
    assert node.metrics()["talus_users"] == len(table.splitlines()) - 2

    assert "NoSuchEntity" in refused(node, "user", "rotate", f"{name}x", *key_flags(keys))
    wait_until(lambda: f"rotate the keys of '{name}x': No user" in node.log, "it is logged")
    assert f"create the user '{name}': done" in node.log
    assert keys["secret_key"] not in table + node.log


def test_only_the_same_creation_can_be_repeated(node, wire, name, keys):
    create = ["user", "create", name]
    assert done(node, *create, *key_flags(keys)) == keys
    assert done(node, *create, *key_flags(keys), "--email", f"{name}@example.com") == keys
    assert "other keys" in refused(node, *create)
    assert "other keys" in refused(node, *create, *key_flags(keys | {"secret_key": "different"}))
    assert "email address" in refused(node, *create, *key_flags(keys), "--email", "a@example.com")
    assert whoami(wire, keys) == name


def test_what_names_one_user_cannot_name_another(node, name, keys):
    other = f"{name}-2"
    for words, cause in [
        ([other, "--access-key", keys["access_key"]], f"{name} has this access key"),
        ([other, "--email", f"{name}@example.com".upper()], f"{name} has this email address"),
        ([other, "--access-key", ACCESS_KEY], "root access key"),
        ([other, "--access-key", name], "another user's name"),
        ([keys["access_key"]], f"access key of the user {name}"),
        (["root"], "reserved"),
        (["a/b"], "1 to 64 letters"),
        ([other, "--secret-key", "short"], "8 to 128"),
        ([other, "--access-key", ""], "3 to 128"),
    ]:
        assert cause in refused(node, "user", "create", *words)
    assert listed(node, "user", other) is None
    assert "root access key" in refused(node, "user", "rotate", name, "--access-key", ACCESS_KEY)
    assert "root cannot be changed" in refused(node, "user", "disable", "root")


@pytest.mark.parametrize("form", ["{}", "{}\n", "\ufeff {} \r\n\r\n"])
def test_a_secret_can_come_from_standard_input(node, wire, name, form):
    keys = {"access_key": name, "secret_key": 'a/b+c=&"\\%20'}
    subprocess.run(
        [BUILD / "talus", "admin", "user", "create", name, *key_flags(keys | {"secret_key": "-"})],
        env=clean_environment() | ROOT_KEYS | {"TALUS_ADMIN_URL": f"http://{node.admin_address}"},
        input=form.format(keys["secret_key"]).encode(),
        check=True,
        timeout=120,
    )
    assert whoami(wire, keys) == name


def test_rotation_ends_the_old_keys_now_or_later(node, wire, name, keys):
    second = done(node, "user", "rotate", name)
    assert [whoami(wire, each) for each in [keys, second]] == [UNKNOWN_KEY, name]
    third = done(node, "user", "rotate", name, "--keep-old")
    assert "two keys already" in refused(node, "user", "rotate", name, "--keep-old")
    assert [whoami(wire, each) for each in [second, third]] == [name, name]
    assert listed(node, "user", name)["old_access_key"] == second["access_key"]
    done(node, "user", "drop-old-key", name)
    assert [whoami(wire, each) for each in [second, third]] == [UNKNOWN_KEY, name]


def test_a_user_goes_only_after_its_buckets(node, wire, bucket, name, keys):
    for _ in range(2):
        assert done(node, "bucket", "create", name, "--owner", name)["owner"] == name
    client(wire, keys).ok("PUT", f"/{name}/key", b"12345")
    row = {"name": name, "owner": name, "objects": 1, "logical_bytes": 5, "grants": {}}
    row |= {"quota_bytes": None, "old_versions": 0, "upload_bytes": 0, "public": False}
    assert listed(node, "bucket", name) == row
    assert "BucketAlreadyExists" in refused(node, "bucket", "create", name)
    done(node, "bucket", "allow", bucket, name, "read-write")
    assert f"owns buckets, such as {name}" in refused(node, "user", "delete", name)
    assert listed(node, "bucket", bucket)["grants"] == {name: "read-write"}

    done(node, "bucket", "delete", name, "--force")
    assert done(node, "user", "delete", name) == {"deleted": name}
    assert whoami(wire, keys) == UNKNOWN_KEY
    assert "NoSuchEntity" in refused(node, "bucket", "create", name, "--owner", name)
    done(node, "user", "create", name, *key_flags(keys), "--email", f"{name}@example.com")
    assert listed(node, "bucket", bucket)["grants"] == {}


def test_only_a_user_with_the_right_creates_buckets(node, wire, bucket, name, keys):
    user = client(wire, keys)
    done(node, "bucket", "allow", bucket, name, "read-only")
    assert user.call("PUT", f"/{name}").error == (403, "AccessDenied")
    assert listed(node, "bucket", name) is None
    assert user.call("PUT", f"/{bucket}").error == (409, "BucketAlreadyExists")
    repeat = ["user", "create", name, *key_flags(keys)]
    assert "without the right" in refused(node, *repeat, "--can-create-buckets")

    done(node, "user", "set", name, "--can-create-buckets")
    done(node, *repeat)
    user = client(wire, done(node, "user", "rotate", name))
    assert listed(node, "user", name)["can_create_buckets"] is True
    user.ok("PUT", f"/{name}")

    done(node, "user", "set", name, "--no-create-buckets")
    assert user.call("PUT", f"/{name}-2").error == (403, "AccessDenied")
    user.ok("PUT", f"/{name}")
    user.ok("PUT", f"/{name}/key", b"still its own")
    both = ["--can-create-buckets", "--no-create-buckets"]
    assert node.admin("user", "set", name, *both).returncode == 2
    assert "can_create_buckets" in refused(node, "user", "set", name)


def test_a_grant_is_set_by_name_or_by_key(node, bucket, name, keys):
    answer = done(node, "bucket", "allow", f"s3://{bucket}/", keys["access_key"], "read-only")
    assert answer == {"bucket": bucket, "user": name, "access": "read-only"}
    for words, cause in [
        ([bucket, name, "write"], "read-only or read-write"),
        ([bucket, keys["secret_key"], "read-only"], "No user has this name or key"),
        ([bucket, ACCESS_KEY, "read-only"], "root or the bucket's owner"),
        ([name, name, "read-only"], "NoSuchBucket"),
    ]:
        assert cause in refused(node, "bucket", "allow", *words)
    table = " ".join(node.admin("bucket", "list").stdout.split())
    assert f"{bucket} root 0 0 0 B 0 B no {name}=read-only" in table
    done(node, "bucket", "disallow", bucket, name)
    assert listed(node, "bucket", bucket)["grants"] == {}
    wait_until(lambda: f"of '{name}' on '{bucket}' to none: done" in node.log, "it is logged")
    assert keys["secret_key"] not in node.log


def test_a_body_counts_only_if_it_is_signed(node, name):
    body = json.dumps({"name": name}).encode()
    for sent, signed in [(body, UNSIGNED), (body, sha256_hex(b"")), (b"", sha256_hex(body))]:
        reply = node.admin_wire.call("POST", "/admin/users/create", sent, payload_hash=signed)
        assert (reply.status, b"does not cover this body" in reply.body) == (400, True)
    assert node.admin_wire.send("POST", "/admin/users/create", body=body).status == 403
    assert listed(node, "user", name) is None
    node.admin_wire.ok("POST", "/admin/users/create", b"\xef\xbb\xbf" + body + b"\r\n")


@pytest.mark.parametrize(
    "body, cause",
    [
        (b"", "not a JSON object"),
        (b"[]", "not a JSON object"),
        (b'{"name": "x", "secret_key": hush}', "not a JSON object"),
        (b'{"name": "x", "name": "y"}', "each field once"),
        (b'{"name": "x\\u0000y"}', "not a JSON object"),
        (b'{"name": 1}', "Expected string"),
        (b"{}", "not found: name"),
        (b'{"name": "x", "secret": "hush-hush"}', "left unpacked: secret"),
        pytest.param(b" " * 4097, "at most 4096 bytes", id="long"),
    ],
)
def test_a_bad_body_is_refused_and_not_quoted(node, body, cause):
    reply = node.admin_wire.call("POST", "/admin/users/create", body)
    assert (reply.status, b"hush" in reply.body) == (400, False)
    assert cause in json.loads(reply.body)["message"]


def test_a_users_keys_run_no_command(node, keys):
    assert client(node.admin_wire, keys).call("GET", "/admin/users").status == 403


def test_named_buckets_are_there_once_a_node_is_ready(new_node, tmp_path):
    message = refusal(tmp_path / "never", "--buckets", "good,Bad", status=2)
    assert "--buckets: 'Bad' is not a bucket's name" in message
    assert not (tmp_path / "never").exists()

    node = new_node("--buckets", "one, two,one,").start()
    assert node.wire.ok("GET", "/").texts("Buckets/Bucket/Name") == ["one", "two"]
    node.wire.ok("PUT", "/one/key", b"kept")
    keys = done(node, "user", "create", "ann")
    done(node, "bucket", "create", "hers", "--owner", "ann")
    # Without room, it must still start, or nothing could be deleted.
    node.restart("--buckets", "one,three", "--disk-reserve", "100TiB")
    assert re.findall(r"cannot create the bucket '(\w+)'", node.log) == ["three"]
    assert node.wire.read("/one/key") == b"kept"
    assert (whoami(node.wire, keys), listed(node, "bucket", "hers")["owner"]) == ("ann", "ann")
    done(node, "user", "disable", "ann")


def test_a_named_bucket_of_another_user_is_not_adopted(new_node):
    node = new_node().start()
    done(node, "user", "create", "ann")
    done(node, "bucket", "create", "uploads", "--owner", "ann")
    node.stop()
    message = refusal(node.folder, "--buckets", "uploads")
    assert "'uploads': it belongs to the user ann" in message
    assert "ready:" not in message
    assert listed(node.start(), "bucket", "uploads")["owner"] == "ann"


def test_a_start_that_is_refused_over_a_bucket_leaves_the_format(new_node):
    node = new_node("--hold-format").start()
    done(node, "user", "create", "ann", "--can-create-buckets")
    done(node, "bucket", "create", "uploads", "--owner", "ann")
    node.stop()
    assert "belongs to the user ann" in refusal(node.folder, "--buckets", "first,uploads")
    assert node.start().metrics()["talus_format_level"] == 1


def test_a_change_holds_on_every_node_when_its_command_returns(cluster):
    cluster.flags += ["--buckets", "data"]
    nodes = cluster.grow(3)
    assert [row["name"] for row in nodes[2].admin_json("bucket", "list")["buckets"]] == ["data"]

    def answers(keys):
        wires = [PatientWire(**vars(client(node.wire, keys))) for node in nodes]
        return {wire.call("GET", "/").status for wire in wires}

    first = {"access_key": "FIRST", "secret_key": "first-secret"}
    nodes[0].admin_json("user", "create", "ann", *key_flags(first))
    assert answers(first) == {200}
    nodes[1].admin_json("user", "disable", "ann")
    assert answers(first) == {403}
    nodes[2].admin_json("user", "enable", "ann")
    assert answers(first) == {200}
    second = nodes[1].admin_json("user", "rotate", "ann")
    assert (answers(first), answers(second)) == ({403}, {200})
