"""What a destination does with calls that no sound Talus would make."""

import base64
import hashlib
import struct
import time

import pytest
from access import DENIED, statement
from node import ACCESS_KEY, SECRET_KEY
from sites import command, history, new_bucket
from wire import Wire

DATA = b"secret bytes"
UNUSABLE = (416, "InvalidRange")


def var(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + var(number >> 7)


def version_id(text):
    return var(int(text[:16], 16)) + var(int(text[16:], 16)) + b"\0"


def frame(*fields):
    return struct.pack(">I", len(body := b"".join(fields))) + body


def piece(kind, rest, data=DATA):
    return frame(var(kind), var(len(data)), hashlib.sha256(data).digest(), rest)


def base(key, version):
    return frame(var(3), version_id(version), key.encode())


def call(wire, bucket, body, name="talus-replica", size=len(DATA), days=0, headers=None, turn=1):
    root = Wire(wire.address, ACCESS_KEY, SECRET_KEY)
    probe = root.ok("GET", f"/{bucket}", query={"talus-replica": ""})
    modified_ms = int(time.time() + days * 86400) * 1000
    version = b"\1" + version_id(f"{turn:016x}" * 2) + var(modified_ms) + var(size) + bytes(17)
    described = {
        "x-amz-talus-bucket": probe.headers["x-amz-talus-bucket"],
        "x-amz-talus-version": base64.b64encode(version).decode(),
    }
    return wire.call("POST", f"/{bucket}/key", body, {name: ""}, described | (headers or {}))


@pytest.fixture
def copy(ann):
    return new_bucket(ann.s3)


def test_a_malformed_replica_stores_nothing(ann, copy):
    good = piece(0, DATA)
    for body, options, code in [
        (piece(0, DATA.upper()), {}, "BadDigest"),
        (piece(1, b"not zstd"), {}, "InvalidRequest"),
        (b"\xff\xff\xff\xff", {}, "InvalidRequest"),
        (good[:-1], {}, "IncompleteBody"),
        (good * 2, {}, "EntityTooLarge"),
        (piece(2, b"\0\0"), {}, "InvalidRange"),
        (good, {"size": 99}, "IncompleteBody"),
        (good, {"days": 2}, "InvalidArgument"),
        (good, {"headers": {"x-amz-talus-version": "AQ=="}}, "InvalidArgument"),
        (good, {"headers": {"x-amz-talus-bucket": "other"}}, "PreconditionFailed"),
        (good, {"headers": {"x-amz-checksum-crc32": "AAAAAA=="}}, "BadDigest"),
        (good, {"headers": {"x-amz-meta-a": "x" * 3000}}, "MetadataTooLarge"),
    ]:
        assert call(ann.wire, copy, body, **options).error[1] == code
    assert history(ann.s3, copy) == []
    assert call(ann.wire, copy, good).headers["x-amz-talus-result"] == "stored"


def test_a_base_that_may_not_be_read_looks_like_one_that_is_missing(ann, bob, copy):
    version = ann.s3.put_object(Bucket=copy, Key="base", Body=DATA)["VersionId"]
    actions = ["s3:ReplicateObject", "s3:PutObject"]
    ann.set_policy(copy, statement("Allow", actions, f"{copy}/*", who=bob.name))
    offer = base("base", version) + base("missing", version)
    assert call(bob.wire, copy, offer, "talus-offer").body == b"00"
    assert call(ann.wire, copy, offer, "talus-offer").body == b"10"
    copied = base("base", version) + piece(2, b"\0\0")
    assert call(bob.wire, copy, copied).error == UNUSABLE
    assert call(ann.wire, copy, base("base", version) + piece(2, b"\0\1")).error == UNUSABLE
    assert call(ann.wire, copy, copied).status == 200
    assert ann.wire.read(f"/{copy}/key") == DATA


def test_each_call_needs_its_own_action_and_the_plain_one(ann, bob, nobody, copy):
    for name, body, actions in [
        ("talus-replica", piece(0, DATA), ["s3:ReplicateObject", "s3:PutObject"]),
        ("talus-marker", b"", ["s3:ReplicateDelete", "s3:DeleteObject"]),
    ]:
        for action in actions:
            ann.set_policy(copy, statement("Allow", action, f"{copy}/*", who=bob.name))
            assert call(bob.wire, copy, body, name).error == DENIED
        ann.set_policy(copy, statement("Allow", actions, f"{copy}/*"))
        assert call(nobody.wire, copy, body, name).error == DENIED
    clear = {"Null": {"s3:x-amz-server-side-encryption": "true"}}
    ann.set_policy(copy, statement("Deny", "s3:PutObject", f"{copy}/*", clear))
    assert call(ann.wire, copy, piece(0, DATA)).error == DENIED
    assert history(ann.s3, copy) == []


def test_a_right_to_one_folder_is_enough_to_probe(ann, bob, copy):
    probe = ("GET", f"/{copy}", b"", {"talus-replica": ""})
    refused = bob.wire.call(*probe)
    assert (refused.error, refused.headers["x-amz-talus-bucket"]) == (DENIED, "none")
    ann.set_policy(copy, statement("Allow", "s3:ReplicateObject", f"{copy}/a/*", who=bob.name))
    assert len(bob.wire.ok(*probe).headers["x-amz-talus-bucket"]) == 32


def test_a_backdated_replica_does_not_hasten_the_expiry_of_the_one_below(node, ann, copy):
    assert call(ann.wire, copy, piece(0, DATA), days=-30).status == 200
    assert call(ann.wire, copy, piece(0, DATA), days=-29, turn=2).status == 200
    assert call(ann.wire, copy, b"", "talus-marker", days=-28, turn=3).status == 200
    rule = {"Status": "Enabled", "Filter": {}, "NoncurrentVersionExpiration": {"NoncurrentDays": 7}}
    ann.s3.put_bucket_lifecycle_configuration(Bucket=copy, LifecycleConfiguration={"Rules": [rule]})
    command(node, "lifecycle", "run")
    assert len(history(ann.s3, copy)) == 3
