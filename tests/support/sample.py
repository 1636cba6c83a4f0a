"""A little of everything that a node can store, and a check that it is all there.

The folders in tests/fixtures were filled by this. So add to it only beside a new fixture, and
change nothing that it stores.
"""

import json
import random

import kv
from channels import CHANNEL_FLAGS, TOKEN, Channel, rules_xml
from node import KIB, MIB
from sealing import MASTER, MINE, read
from wire import checksum

FLAGS = ["--behind-tls-proxy", *CHANNEL_FLAGS, *kv.KV_FLAGS]
NOISE = random.Random("sample").randbytes(150 * KIB)
TEXT = b"A line that says the same again.\n" * 3000
PARTS = [b"p" * 5 * MIB, NOISE[: 2 * KIB]]
OBJECTS = {
    "empty": b"",
    "tiny": b"hello",
    "noise": NOISE,
    "noise again": NOISE,
    "été/text.txt": TEXT,
    "../odd//key": NOISE[: 3 * KIB],
}
HEADERS = {"content-type": "text/plain", "x-amz-meta-colour": "blue"}
USER_KEYS = {"access_key": "sample-user-key", "secret_key": "sample-user-secret"}
POLICY = json.dumps(
    {
        "Version": "2012-10-17",
        "Statement": {
            "Effect": "Allow",
            "Principal": "*",
            "Action": "s3:GetObject",
            "Resource": "arn:aws:s3:::plain/tiny",
        },
    }
).encode()
SETTINGS = {
    "cors": "<CORSConfiguration><CORSRule><AllowedOrigin>https://a.test</AllowedOrigin>"
    "<AllowedMethod>GET</AllowedMethod></CORSRule></CORSConfiguration>",
    "lifecycle": "<LifecycleConfiguration><Rule><ID>logs</ID><Status>Enabled</Status>"
    "<Filter><Prefix>logs/</Prefix></Filter><Expiration><Days>7</Days></Expiration></Rule>"
    "</LifecycleConfiguration>",
    "tagging": "<Tagging><TagSet><Tag><Key>team</Key><Value>a</Value></Tag></TagSet></Tagging>",
}
LOCK = {
    "x-amz-object-lock-mode": "COMPLIANCE",
    "x-amz-object-lock-retain-until-date": "2100-01-01T00:00:00Z",
}
YEAR_2100_MS = 4102444800000
VERSIONS = [NOISE[: 70 * KIB], b"second", TEXT[: 5 * KIB]]


def put(wire, path, body, query=None, headers=None):
    summed = {"x-amz-checksum-crc32": checksum("crc32", body)}
    return wire.ok("PUT", path, body, query, summed | (headers or {}))


def command(node, path, **fields):
    node.admin_wire.ok("POST", f"/admin/{path}", json.dumps(fields).encode())


def fill_objects(wire):
    wire.ok("PUT", "/plain")
    for key, data in OBJECTS.items():
        put(wire, f"/plain/{key}", data, headers=HEADERS | {"x-amz-tagging": "kind=sample"})
    wire.put_in_parts("/plain/parts", PARTS)
    for mode in [MASTER, MINE]:
        wire.ok("PUT", f"/plain/{mode.name}", TEXT, headers=mode.write)
    wire.put_part("/plain/open", wire.create_upload("/plain/open"), 1, NOISE[-4 * KIB :])
    wire.ok("PUT", "/plain/deleted", NOISE[-6 * KIB :])
    wire.ok("DELETE", "/plain/deleted")


def fill(node):
    """The node needs FLAGS and the tests' master key."""
    wire = node.wire
    fill_objects(wire)
    put(wire, "/plain", POLICY, {"policy": ""})
    for name, document in SETTINGS.items():
        put(wire, "/plain", document.encode(), {name: ""})

    wire.ok("PUT", "/history", headers={"x-amz-bucket-object-lock-enabled": "true"})
    for data in VERSIONS:
        put(wire, "/history/key", data, headers=LOCK)
    wire.ok("DELETE", "/history/key")

    command(node, "users/create", name="ann", email="ann@example.com", **USER_KEYS)
    command(node, "buckets/allow", bucket="plain", user="ann", access="read-only")
    fill_channel(node)
    command(node, "kv/create", name="app", token=kv.TOKEN)
    kv.open_database(node, "app").write(
        kv.mutation(kv.SET, b"count", kv.u64(5)),
        kv.mutation(kv.SET, b"lease", b"mine", YEAR_2100_MS),
        enqueues=[kv.pack(b"job", 0, [b"failed"], [100])],
    )


def fill_channel(node):
    command(node, "channels/create", name="events", token=TOKEN, max_size_bytes=MIB)
    Channel(node, "events").write("a", "b", atomic=True, ids=["batch"])
    put(node.wire, "/history", rules_xml("events"), {"notification": ""})
    put(node.wire, "/history/folder/told", b"told")


def check_objects(wire):
    for key, data in OBJECTS.items():
        reply = wire.ok("GET", f"/plain/{key}", headers={"x-amz-checksum-mode": "ENABLED"})
        assert reply.body == data, key
        assert {name: reply.headers[name] for name in HEADERS} == HEADERS
        assert reply.headers["x-amz-checksum-crc32"] == checksum("crc32", data)
    assert wire.ok("GET", "/plain/tiny", query={"tagging": ""}).texts("TagSet/Tag/Value") == [
        "sample"
    ]
    assert wire.read("/plain/parts") == b"".join(PARTS)
    assert wire.ok("GET", "/plain/parts", query={"partNumber": 2}).body == PARTS[1]
    for mode in [MASTER, MINE]:
        assert read(wire, f"/plain/{mode.name}", mode) == TEXT
    keys = wire.ok("GET", "/plain").texts("Contents/Key")
    assert sorted(keys) == sorted([*OBJECTS, "parts", "master", "mine"])


def check_history(wire):
    listing = wire.ok("GET", "/history", query={"versions": "", "prefix": "key"})
    assert listing.texts("DeleteMarker/IsLatest") == ["true"]
    ids = listing.texts("Version/VersionId")[::-1]
    assert [wire.ok("GET", "/history/key", query={"versionId": id}).body for id in ids] == VERSIONS
    assert wire.call("DELETE", "/history/key", query={"versionId": ids[0]}).status == 403


def check_settings(wire):
    def setting(name, path):
        return wire.ok("GET", "/plain", query={name: ""}).text(path)

    assert setting("cors", "CORSRule/AllowedOrigin") == "https://a.test"
    assert setting("lifecycle", "Rule/Expiration/Days") == "7"
    assert setting("tagging", "TagSet/Tag/Key") == "team"
    assert [wire.send("GET", f"/plain/{key}").status for key in ["tiny", "noise"]] == [200, 403]
    ann = wire.but(**USER_KEYS)
    assert ann.read("/plain/noise") == NOISE
    assert ann.call("PUT", "/plain/by-ann", b"x").status == 403


def check_projections(node):
    channel = Channel(node, "events")
    assert (channel.write("again", ids=["batch"]), channel.read("one")) == (0, ["a", "b"])
    node.wire.ok("DELETE", "/history/folder/told")
    events = [json.loads(text)["Records"][0] for text in channel.read("after_id batch")]
    assert [event["eventName"].split(":")[1] for event in events] == ["Put", "DeleteMarkerCreated"]
    sizes = json.loads(node.admin("du", "plain/été", "--json").stdout)
    assert (sizes["objects"], sizes["bytes"]) == (1, len(TEXT))


def check_database(node):
    db = kv.open_database(node, "app")
    count, lease = db.scan()
    assert (
        db.write(kv.mutation(kv.SUM, b"count", kv.u64(1)), checks=[(b"lease", lease.stamp)])
        > count.stamp
    )
    assert (db.get(b"count")[1:3], lease.data) == (kv.u64(6), b"mine")
    assert Channel(node, "app", kv.TOKEN).read() == ["am9i"]


def check(node):
    """It ends by completing the open upload, so it can be called once."""
    wire = node.wire
    check_objects(wire)
    check_history(wire)
    check_settings(wire)
    check_projections(node)
    check_database(node)
    upload = wire.ok("GET", "/plain", query={"uploads": ""}).text("Upload/UploadId")
    assert wire.complete("/plain/open", upload, [(1, NOISE[-4 * KIB :])]).status == 200
    assert wire.read("/plain/open") == NOISE[-4 * KIB :]
