"""With a master key, no credential and no MD5 of an encrypted object stays in a file."""

import json

import pytest
from backups import back_up
from channels import CHANNEL_FLAGS, Receiver, create_channel, rules_xml
from drives import with_drives
from folders import expected_summaries, list_all, reported_summaries
from master_keys import (
    KEY_A,
    KEY_B,
    USER_SECRET,
    add_user,
    as_user,
    ask,
    await_state,
    found_in,
    use_keys,
)
from node import BUILD, KIB, MIB, ROOT_KEYS, talus, wait_until
from releases import Release
from sealing import MASTER, complete, put_in_parts
from sites import add_remote, new_bucket, put_rules, root_client, rule
from wire import DIGESTS, checksum

REMOTE_SECRET = "the-other-servers-secret"
WEBHOOK_SECRET = "signs-what-the-webhook-gets"
URL_TOKEN = "a-token-inside-the-url"
SECRETS = [text.encode() for text in (USER_SECRET, REMOTE_SECRET, WEBHOOK_SECRET, URL_TOKEN)]
WITH_CHECKSUMS = {"x-amz-checksum-mode": "ENABLED"}
VARYING = {"date", "server", "x-amz-request-id", "x-amz-id-2"}


@pytest.mark.parametrize("first_key", [KEY_A, None], ids=["at-once", "later"])
def test_secrets_are_in_no_file_and_still_work(new_node, tmp_path, first_key):
    there = new_node(env=ROOT_KEYS | {"TALUS_ROOT_SECRET_KEY": REMOTE_SECRET}).start()
    there.wire.secret_key = REMOTE_SECRET
    node = use_keys(with_drives(new_node(*CHANNEL_FLAGS), 3), first_key).start()
    with Receiver() as receiver:
        add_user(node)
        remote = add_remote(node, there.url, secret_key=REMOTE_SECRET)
        name = create_channel(node).name
        url = f"{receiver.url}/{URL_TOKEN}"
        ask(node, "channel", "attach", name, url, "--secret", WEBHOOK_SECRET)
        folders = [node.folder, *node.drives]
        if not first_key:
            for places in [node.folder], node.drives:
                assert {needle for needle, _ in found_in(places, SECRETS)} == set(SECRETS)
            node.stop()
            use_keys(node, KEY_A).start()
        assert await_state(node, "sealed")["secrets"]["sealed"] == len(SECRETS)
        back_up(node, tmp_path / "backups")
        assert found_in([*folders, tmp_path / "backups"], SECRETS) == []

        node.stop()
        use_keys(node, KEY_B, KEY_A).start()
        ask(node, "master-key", "rotate")
        assert await_state(node, "sealed")["secrets"]["sealed"] == len(SECRETS)
        node.stop()
        use_keys(node, KEY_B).start()
        assert as_user(node).status == 200
        assert ask(node, "channel", "list")["channels"][0]["webhook"] == url
        s3 = root_client(node)
        there.wire.ok("PUT", "/copy")
        versioned = b"<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>"
        there.wire.ok("PUT", "/copy", versioned, {"versioning": ""})
        put_rules(s3, new_bucket(s3, "data"), remote, rule("copy"))
        node.wire.ok("PUT", "/data", rules_xml(name), {"notification": ""})
        node.wire.ok("PUT", "/data/key", b"data")
        wait_until(lambda: there.wire.call("GET", "/copy/key").status == 200, "it is replicated")
        wait_until(lambda: any("ObjectCreated" in body for body in receiver.taken), "it is posted")
    node.stop()
    assert found_in(folders, SECRETS + [bytes.fromhex(KEY_A), bytes.fromhex(KEY_B)]) == []


@pytest.mark.parametrize("key", [None, KEY_B], ids=["none", "wrong"])
def test_without_the_key_root_still_gives_out_keys(new_node, key):
    node = use_keys(new_node(), KEY_A).start()
    add_user(node)
    add_user(node, "bob", "bobsaccesskey")
    node.stop()
    use_keys(node, key).start()
    node.await_log("error TALUS_MASTER_KEY is not")
    reply = as_user(node)
    assert reply.status == 500 and "TALUS_MASTER_KEY" in reply.text("Message")
    assert "TALUS_MASTER_KEY" in node.status()["master_key_problem"]
    assert node.metrics()["talus_master_key_missing"] == 1
    assert await_state(node, "mismatch")["secrets"]["unreadable"] == 2
    for command in "disable", "enable":
        ask(node, "user", command, "bob")
    pair = ask(node, "user", "rotate", "ann")
    keys = pair["access_key"], pair["secret_key"]
    assert as_user(node, *keys).status == 200

    node.stop()
    use_keys(node, KEY_A).start()
    await_state(node, "sealed")
    assert as_user(node, *keys).status == as_user(node, "bobsaccesskey").status == 200
    assert found_in([node.folder], [pair["secret_key"].encode()]) == []


def test_a_deleted_backup_leaves_no_plain_secret_in_its_folder(new_node, rng, tmp_path):
    node = use_keys(new_node("--hold-format"), KEY_A).start()
    add_user(node, flags=["--can-create-buckets"])
    node.wire.ok("PUT", "/data")
    # Beside this much, the space of the metadata is not worth returning.
    node.wire.ok("PUT", "/data/key", rng.randbytes(200 * KIB), headers=MASTER.write)
    folder = tmp_path / "backups"
    back_up(node, folder)
    assert found_in([folder], SECRETS)
    node.stop()
    node.flags.remove("--hold-format")
    await_state(node.start(), "sealed")
    back_up(node, folder, "--keep", "1")
    assert found_in([folder], SECRETS) == []
    back_up(node, folder, "--verify")


def test_a_key_that_nothing_needs_can_be_corrected(new_node):
    node = use_keys(new_node(), KEY_B).start()
    await_state(node, "unused")
    node.stop()
    use_keys(node, KEY_A).start()
    add_user(node)
    assert len(await_state(node, "sealed")["keys"]) == 1


def describe(wire, path, query):
    headers = wire.ok("HEAD", path, query=query, headers=WITH_CHECKSUMS).headers
    return {name: value for name, value in headers.items() if name.lower() not in VARYING}


def test_the_digests_of_format_1_are_sealed_in_the_background(new_node, rng, tmp_path):
    node = Release(1).install(use_keys(new_node(), KEY_A)).start()
    wire = node.wire
    add_user(node)
    new_bucket(root_client(node), "data")
    bodies = [rng.randbytes(size) for size in [100, 5000, 5 * MIB, 300] + [50] * 70]
    views = []
    for data in bodies[:2]:
        summed = {"x-amz-checksum-sha256": checksum("sha256", data)}
        reply = wire.ok("PUT", "/data/a/key", data, headers=MASTER.write | summed)
        views.append(("/data/a/key", {"versionId": reply.headers["x-amz-version-id"]}))
    by_sha256 = {"x-amz-checksum-algorithm": "SHA256"}
    put_in_parts(wire, "/data/a/parts", bodies[2:4], MASTER, by_sha256)
    views += [("/data/a/parts", query) for query in ({}, {"partNumber": "1"}, {"partNumber": "2"})]
    upload = wire.create_upload("/data/open", MASTER.write | by_sha256)
    for number, data in enumerate(bodies[4:], 1):
        assert wire.put_part("/data/open", upload, number, data).status == 200
    wire.ok("PUT", "/data/a/plain", b"plain")

    def observe():
        parts = node.wire.ok("GET", "/data/open", query={"uploadId": upload})
        listed = parts.texts("Part/ETag"), parts.texts("Part/ChecksumSHA256")
        return listed, [describe(node.wire, *view) for view in views]

    digests = [DIGESTS[kind](data) for data in bodies for kind in ("md5", "sha256")]
    before = observe()
    node.stop()
    assert {needle for needle, _ in found_in([node.folder], digests)} == set(digests)
    node.program = [BUILD / "talus", "serve"]
    assert await_state(node.start(), "sealed")["etags_sealed"]
    back_up(node, tmp_path / "backups")
    assert found_in([node.folder, tmp_path / "backups"], [*digests, USER_SECRET.encode()]) == []
    assert observe() == before
    assert as_user(node).status == 200

    def du(path="", query=None):
        return json.loads(node.admin_wire.ok("GET", f"/admin/du/data/{path}", query=query).body)

    listing = list_all(lambda query: node.wire.ok("GET", "/data", query=query))
    assert reported_summaries(du) == expected_summaries(listing)
    assert complete(node.wire, "/data/open", upload, before[0][0][:1]).status == 200
    assert node.wire.read("/data/open") == bodies[4]
    assert node.wire.read("/data/a/parts") == b"".join(bodies[2:4])
    node.stop()
    assert talus("fsck", "--data", node.folder).returncode == 0
