"""What users of format 1 can store beyond sample.py, and a check that it all still holds."""

import json

from channels import TOKEN, Channel, rules_xml
from node import wait_until
from sample import NOISE, PARTS, command, put
from wire import checksum

KEYS = {
    name: {"access_key": f"{name}-key", "secret_key": f"{name}-secret"}
    for name in ["bea", "bea-rotated", "cid", "dan", "off"]
}
POLICY = {
    "Version": "2012-10-17",
    "Statement": [
        {
            "Effect": "Allow",
            "Principal": {"AWS": "arn:aws:iam:::user/cid"},
            "Action": ["s3:GetObject", "s3:PutObject"],
            "Resource": "arn:aws:s3:::beas/cid/*",
        }
    ],
}
OWNERSHIP = "<OwnershipControls><Rule><ObjectOwnership>ObjectWriter</ObjectOwnership></Rule>"
OWNERSHIP += "</OwnershipControls>"
GUARDED = {
    "publicAccessBlock": "<PublicAccessBlockConfiguration><BlockPublicAcls>true</BlockPublicAcls>"
    "</PublicAccessBlockConfiguration>",
    "encryption": "<ServerSideEncryptionConfiguration><Rule><ApplyServerSideEncryptionByDefault>"
    "<SSEAlgorithm>AES256</SSEAlgorithm></ApplyServerSideEncryptionByDefault></Rule>"
    "</ServerSideEncryptionConfiguration>",
    "object-lock": "<ObjectLockConfiguration><ObjectLockEnabled>Enabled</ObjectLockEnabled><Rule>"
    "<DefaultRetention><Mode>GOVERNANCE</Mode><Years>50</Years></DefaultRetention></Rule>"
    "</ObjectLockConfiguration>",
}
ALGORITHMS = ["crc32c", "crc64nvme", "sha1", "sha256"]
SMALL = NOISE[:2000]


def versioning(status):
    return f"<VersioningConfiguration><Status>{status}</Status></VersioningConfiguration>".encode()


def fill_users(node):
    for name in ["bea", "cid", "dan", "off"]:
        command(node, "users/create", name=name, **KEYS[name])
    command(node, "users/rotate", name="bea", keep_old=True, **KEYS["bea-rotated"])
    command(node, "users/disable", name="off")
    bea, cid = (node.wire.but(**KEYS[name]) for name in ["bea", "cid"])
    bea.ok("PUT", "/beas")
    put(bea, "/beas", OWNERSHIP.encode(), {"ownershipControls": ""})
    put(bea, "/beas", json.dumps(POLICY).encode(), {"policy": ""})
    put(bea, "/beas/for-dan", SMALL, headers={"x-amz-grant-read": 'id="dan"'})
    put(bea, "/beas/public", SMALL, headers={"x-amz-acl": "public-read"})
    put(cid, "/beas/cid/own", SMALL)
    cid.put_part("/beas/cid/open", cid.create_upload("/beas/cid/open"), 1, SMALL)


def fill(node, receiver):
    """The receiver must refuse all messages until the check."""
    wire = node.wire
    fill_users(node)
    wire.ok("PUT", "/guarded", headers={"x-amz-bucket-object-lock-enabled": "true"})
    for name, document in GUARDED.items():
        put(wire, "/guarded", document.encode(), {name: ""})
    put(wire, "/guarded/held", SMALL, headers={"x-amz-object-lock-legal-hold": "ON"})

    wire.ok("PUT", "/paused")
    for status in ["Enabled", "Suspended"]:
        put(wire, "/paused", versioning(status), {"versioning": ""})
        put(wire, "/paused/key", status.encode())
    for name in ALGORITHMS:
        summed = {f"x-amz-checksum-{name}": checksum(name, SMALL)}
        wire.ok("PUT", f"/paused/{name}", SMALL, headers=summed)
    wire.ok("PUT", "/paused/copy", headers={"x-amz-copy-source": "/plain/parts"})

    command(node, "channels/create", name="hooked", token=TOKEN)
    command(node, "channels/attach", name="hooked", url=receiver.url)
    Channel(node, "hooked").write("undelivered")
    put(wire, "/paused", rules_xml("hooked", ["ObjectRemoved:*"]), {"notification": ""})


def check_users(node):
    bea, rotated, cid, dan, off = (node.wire.but(**keys) for keys in KEYS.values())
    assert bea.read("/beas/for-dan") == rotated.read("/beas/for-dan") == SMALL
    assert off.call("GET", "/").error == (403, "InvalidAccessKeyId")
    assert dan.read("/beas/for-dan") == node.wire.send("GET", "/beas/public").body == SMALL
    assert cid.call("GET", "/beas/for-dan").status == 403
    assert dan.call("GET", "/beas/cid/own").status == 403
    assert cid.ok("GET", "/beas/cid/own", query={"acl": ""}).text("Owner/ID") == "cid"
    upload = bea.ok("GET", "/beas", query={"uploads": ""}).text("Upload/UploadId")
    assert cid.complete("/beas/cid/open", upload, [(1, SMALL)]).status == 200
    assert cid.read("/beas/cid/open") == SMALL
    dan.ok("PUT", "/dans")


def check_guarded(wire):
    reply = wire.ok("GET", "/guarded/held")
    assert reply.body == SMALL
    assert reply.headers["x-amz-server-side-encryption"] == "AES256"
    assert reply.headers["x-amz-object-lock-mode"] == "GOVERNANCE"
    assert reply.headers["x-amz-object-lock-legal-hold"] == "ON"
    headers = {"x-amz-acl": "public-read", "x-amz-checksum-crc32": checksum("crc32", b"x")}
    assert wire.call("PUT", "/guarded/public", b"x", headers=headers).status == 403


def check_paused(wire):
    ids = wire.ok("GET", "/paused", query={"versions": "", "prefix": "key"}).texts(
        "Version/VersionId"
    )
    bodies = [wire.ok("GET", "/paused/key", query={"versionId": id}).body for id in ids]
    assert (ids[0], bodies) == ("null", [b"Suspended", b"Enabled"])
    for name in ALGORITHMS:
        reply = wire.ok("GET", f"/paused/{name}", headers={"x-amz-checksum-mode": "ENABLED"})
        assert reply.headers[f"x-amz-checksum-{name}"] == checksum(name, SMALL)
    assert wire.read("/paused/copy") == b"".join(PARTS)


def check(node, receiver):
    """It changes the store, so it can be called once."""
    check_users(node)
    check_guarded(node.wire)
    check_paused(node.wire)
    receiver.answer = lambda body: 204
    node.wire.ok("DELETE", "/paused/copy")
    wait_until(lambda: any("ObjectRemoved" in text for text in receiver.taken), "it is delivered")
    assert receiver.taken[0] == "undelivered"
