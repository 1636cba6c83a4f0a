"""The MD5 of an SSE-S3 object is stored encrypted, and clients see it all the same."""

import json
from functools import partial

import pytest
from channels import CHANNEL_FLAGS, Channel, Receiver, create_channel, rules_xml
from folders import expected_summaries, list_all, reported_summaries
from node import talus, wait_until
from sealing import MASTER, WITH_MASTER_KEY
from wire import DIGESTS, checksum, etag_of

DATA = b"1234"
ETAG = etag_of(DATA)
WRONG = {"if-match": etag_of(b"other")}


@pytest.fixture
def node(new_node):
    made = new_node(*CHANNEL_FLAGS, env=WITH_MASTER_KEY).start()
    made.wire.ok("PUT", "/data")
    made.channel = create_channel(made)
    made.wire.ok("PUT", "/data", rules_xml(made.channel.name), {"notification": ""})
    assert made.wire.ok("PUT", "/data/pin", DATA, headers=MASTER.write).headers["ETag"] == ETAG
    return made


def etags_of_events(node):
    events = Channel(node, node.channel.name).events()
    return [event["s3"]["object"].get("eTag") for event in events]


def test_reads_and_listings_show_the_md5(node, wire):
    wire.ok("PUT", "/data/pin", b"<Tagging><TagSet/></Tagging>", {"tagging": ""})
    copying = MASTER.write | {"x-amz-copy-source": "data/pin"}
    assert wire.ok("PUT", "/data/copy", headers=copying).text("ETag") == ETAG
    assert wire.ok("HEAD", "/data/copy").headers["ETag"] == ETAG
    assert wire.ok("GET", "/data").texts("Contents/ETag") == [ETAG] * 2
    assert wire.ok("GET", "/data", query={"versions": ""}).texts("Version/ETag") == [ETAG] * 2
    asked = {"x-amz-object-attributes": "ETag"}
    assert wire.ok("GET", "/data/pin", None, {"attributes": ""}, asked).text("ETag") == ETAG[1:-1]


def test_conditions_compare_the_md5(wire):
    assert wire.call("GET", "/data/pin", headers={"if-none-match": ETAG}).status == 304
    resuming = {"if-range": ETAG, "range": "bytes=1-"}
    assert wire.call("GET", "/data/pin", headers=resuming).status == 206
    for method in "GET", "PUT", "DELETE":
        assert wire.call(method, "/data/pin", headers=WRONG).status == 412
    source = {"x-amz-copy-source": "data/pin", "x-amz-copy-source-if-match": ETAG}
    wire.ok("PUT", "/data/copy", headers=source)
    wire.ok("PUT", "/data/pin", DATA, headers=MASTER.write | {"if-match": ETAG})
    wire.ok("DELETE", "/data/pin", headers={"if-match": ETAG})


def test_parts_show_the_md5(wire):
    upload = wire.create_upload("/data/parts", MASTER.write)
    assert wire.put_part("/data/parts", upload, 1, DATA).headers["ETag"] == ETAG
    assert wire.ok("GET", "/data/parts", query={"uploadId": upload}).text("Part/ETag") == ETAG
    expected = etag_of(DIGESTS["md5"](DATA))[:-1] + '-1"'
    for _ in range(2):
        assert wire.complete("/data/parts", upload, [(1, DATA)]).text("ETag") == expected
    assert wire.ok("HEAD", "/data/parts").headers["ETag"] == expected


def test_events_show_the_md5(node):
    assert etags_of_events(node) == [ETAG[1:-1]]
    with Receiver() as receiver:
        assert node.admin("channel", "attach", node.channel.name, receiver.url).returncode == 0
        node.wire.ok("PUT", "/data/pin", DATA, headers=MASTER.write)
        wait_until(lambda: receiver.taken, "a delivery")
    assert json.loads(receiver.taken[0])["Records"][0]["s3"]["object"]["eTag"] == ETAG[1:-1]


def test_an_export_shows_the_md5_and_the_checksum(node, tmp_path):
    node.stop()
    result = talus("export", "--data", node.folder, "--to", tmp_path / "out", env=WITH_MASTER_KEY)
    assert result.returncode == 0, result.stderr
    row = json.loads((tmp_path / "out" / "_talus" / "objects.jsonl").read_text())
    assert row["etag"] == ETAG
    crc = checksum("crc64nvme", DATA)
    assert row["checksum"] == {"algorithm": "CRC64NVME", "value": crc, "parts": 0}


@pytest.mark.parametrize("change", [{}, {"TALUS_MASTER_KEY": "00" * 32}], ids=["none", "wrong"])
def test_without_the_master_key_no_etag_is_shown_or_compared(node, change):
    del node.env["TALUS_MASTER_KEY"]
    node.env |= change
    node.restart()
    listing = node.wire.ok("GET", "/data")
    assert (listing.texts("Contents/Key"), listing.texts("Contents/ETag")) == (["pin"], [])
    assert etags_of_events(node) == [None]
    for method in "PUT", "DELETE":
        reply = node.wire.call(method, "/data/pin", headers={"if-match": ETAG})
        assert reply.status == 500 and "TALUS_MASTER_KEY" in reply.text("Message")
    assert node.wire.call("PUT", "/data/pin", headers={"if-none-match": "*"}).status == 412
    node.wire.ok("DELETE", "/data/pin")


def du(node, path="", query=None):
    return json.loads(node.admin_wire.ok("GET", f"/admin/du/data/{path}", query=query).body)


def assert_digests_follow_the_listing(node):
    objects = list_all(lambda query: node.wire.ok("GET", "/data", query=query))
    assert reported_summaries(partial(du, node)) == expected_summaries(objects)


def test_the_digest_of_a_folder_is_that_of_its_listing(node, wire):
    for key, headers in [("a/x", MASTER.write), ("a/y", {}), ("a/b/z", MASTER.write), ("a/x", {})]:
        wire.ok("PUT", f"/data/{key}", key.encode(), headers=headers)
        assert_digests_follow_the_listing(node)
    for key in "pin", "a/b/z":
        wire.ok("DELETE", f"/data/{key}")
        assert_digests_follow_the_listing(node)


def test_the_digest_of_a_folder_is_not_on_the_disk(node, wire):
    wire.ok("PUT", "/data/sealed/pin", DATA, headers=MASTER.write)
    wire.ok("PUT", "/data/other", b"other")
    wire.ok("PUT", "/data/plain/x", b"plain")
    sealed, plain = (bytes.fromhex(du(node, path)["digest"]) for path in ["sealed/", "plain/"])
    stored = b"".join(path.read_bytes() for path in node.folder.rglob("*") if path.is_file())
    assert plain in stored
    assert sealed not in stored


@pytest.mark.parametrize("change", [{}, {"TALUS_MASTER_KEY": "00" * 32}], ids=["none", "wrong"])
def test_without_the_master_key_a_folder_has_a_size_but_no_digest(node, change):
    node.wire.ok("PUT", "/data/pin2", DATA, headers=MASTER.write)
    assert_digests_follow_the_listing(node)
    right = node.env.pop("TALUS_MASTER_KEY")
    node.env |= change
    node.restart()
    assert du(node)["digest"] is None
    node.wire.ok("DELETE", "/data/pin2")
    assert (du(node)["objects"], du(node)["bytes"]) == (1, len(DATA))
    assert node.admin("du", "data").returncode == 0

    node.env["TALUS_MASTER_KEY"] = right
    node.restart()
    assert du(node)["digest"] is None
    node.wire.ok("DELETE", "/data/pin")
    node.wire.ok("PUT", "/data/pin", DATA, headers=MASTER.write)
    assert_digests_follow_the_listing(node)


def test_an_object_of_format_1_keeps_its_etag(new_node):
    node = new_node("--hold-format", env=WITH_MASTER_KEY).start()
    node.wire.ok("PUT", "/data")
    summed = {"x-amz-checksum-crc32": checksum("crc32", DATA)}
    node.wire.ok("PUT", "/data/pin", DATA, headers=MASTER.write | summed)
    upload = node.wire.create_upload("/data/parts", MASTER.write)
    node.stop()
    node.flags = [flag for flag in node.flags if flag != "--hold-format"]
    wire = node.start().wire
    assert node.status()["format"] == 2
    wire.ok("PUT", "/data/copy", headers=MASTER.write | {"x-amz-copy-source": "data/pin"})
    for path in "/data/pin", "/data/copy":
        headers = wire.ok("GET", path, headers={"x-amz-checksum-mode": "ENABLED"}).headers
        assert headers["ETag"] == ETAG
        assert headers["x-amz-checksum-crc32"] == checksum("crc32", DATA)
    assert wire.put_part("/data/parts", upload, 1, DATA).status == 200
    assert wire.complete("/data/parts", upload, [(1, DATA)]).status == 200
