"""KV Connect's messages, with a bare client. tests/clients has Deno and @deno/kv."""

import json
import time
import uuid

import pytest
from channels import create_channel
from cluster import in_parallel
from kv import BYTES, DELETE, LE64, MAX, MIN, SET, SET_STAMPED, SUM, TOKEN, V8
from kv import bigint, create_database, double, mutation, open_database, pack, pages_in, u64, unpack
from node import KIB, MIB, wait_until


@pytest.fixture
def db(node):
    return create_database(node)


def now_ms():
    return int(time.time() * 1000)


def keys_of(entries):
    return [entry.key for entry in entries]


@pytest.mark.parametrize("offered, chosen", [(None, 1), ([1], 1), ([2, 1], 2), ([1, 2, 3, 4], 3)])
def test_the_exchange_picks_the_highest_version(db, offered, chosen):
    reply = db.call("", offered and json.dumps({"supportedVersions": offered}).encode())
    assert (reply.status, reply.headers["content-type"]) == (200, "application/json")
    answer = json.loads(reply.body)
    assert str(uuid.UUID(answer["databaseId"])) == answer.pop("databaseId")
    assert answer.pop("expiresAt").endswith("Z")
    url = f"http://{db.wire.address}" * (chosen == 1) + f"/{db.name}"
    endpoints = [
        {"url": url, "consistency": "strong"},
        {"url": f"{url}/eventual", "consistency": "eventual"},
    ]
    assert answer == {"version": chosen, "token": TOKEN, "endpoints": endpoints}


def test_an_empty_range_has_the_bytes_that_clients_need(db):
    reply = db.try_read((b"a", b"b", 1))
    assert (reply.body.hex(), reply.headers["content-type"]) == (
        "0a0020014001",
        "application/x-protobuf",
    )
    assert unpack(db.try_read((b"a", b"b", 1), endpoint="/eventual").body) == {1: [b""], 8: [1]}


def test_ranges_have_bounds_limits_and_directions(db):
    keys = [b"", b"\0", b"a", b"a\0", b"a\0\0", b"b", b"\xff"]
    stamp = db.write(*(mutation(SET, key, key) for key in keys))
    assert db.scan() == [(key, key, BYTES, stamp) for key in keys]
    ranges = [
        (b"a", b"b", 9),
        (b"a", b"b", 2, 1),
        (b"a", b"a\0", 1, 1),
        (b"b", b"a", 9),
        (b"b", b"a", 9, 1),
    ]
    ranges += [(b"", b"\xff\xff", 9, 1), (b"", b"", 1)]
    pages = [keys[2:5], [keys[4], keys[3]], [b"a"], [], [], keys[::-1], []]
    assert list(map(keys_of, pages_in(db.try_read(*ranges)))) == pages


def test_checks_name_all_that_fail_and_a_refused_write_changes_nothing(db):
    first = db.write(mutation(SET, b"a", b"1"), checks=[(b"a", b"")])
    second = db.write(mutation(SET, b"b", b"2"), checks=[(b"a", first)])
    assert len(first) == 10 and second > first
    before = db.scan()
    checks = [(b"a", first), (b"a", b""), (b"b", first), (b"c", b""), (b"c", bytes(10))]
    assert db.write(mutation(DELETE, b"a"), checks=checks, enqueues=[pack(b"x")]) == [1, 2, 4]
    assert db.try_write(mutation(DELETE, b"a"), mutation(SUM, b"b", u64(1))).status == 400
    assert db.write(checks=[(b"a", first)]) >= second
    assert db.scan() == before


@pytest.mark.parametrize(
    "stored, verb, operand, bounds, result",
    [
        (None, MIN, u64(7), {}, u64(7)),
        (u64(2**63), MIN, u64(7), {}, u64(7)),
        (u64(2**63), MAX, u64(7), {}, u64(2**63)),
        (u64(-1), SUM, u64(3), {}, u64(2)),
        (u64(-1), SUM, bigint(2**64 - 1), {}, u64(-2)),
        ((b"\xff\x10I\xd7\x04", V8), SUM, (b"\xff\x0fU\x01", V8), {}, double(-299)),
        (bigint(2**64 - 1), SUM, bigint(1), {}, bigint(2**64)),
        (bigint(1), SUM, bigint(-2), {}, (bytes.fromhex("ff0f5a110100000000000000"), V8)),
        (bigint(-5), SUM, bigint(5), {}, (b"\xff\x0fZ\0", V8)),
        (None, SUM, double(9), {"highest": double(5)}, double(9)),
        (double(1), SUM, double(4), {"lowest": double(5), "highest": double(5)}, double(5)),
        (double(1), SUM, double(9), {"highest": double(5), "clamps": 1}, double(5)),
        (bigint(1), SUM, bigint(-9), {"lowest": bigint(0), "clamps": 1}, bigint(0)),
        (double(1), SUM, double(9), {"highest": double(5)}, "outside its bounds"),
        (double(1), SUM, double(9), {"highest": bigint(50)}, "of the operand's type"),
        (u64(1), SUM, u64(1), {"highest": bigint(50)}, "of the operand's type"),
        (double(1), SUM, bigint(1), {}, "holds a number, and the operand is a bigint"),
        (bigint(1), SUM, u64(1), {}, "holds a bigint"),
        (u64(1), SUM, bigint(-1), {}, "holds a KvU64"),
        (u64(1), SUM, bigint(1), {"clamps": 1}, "holds a KvU64"),
        (b"12345678", MAX, u64(1), {}, "holds a value that is no number"),
        (None, MAX, double(1), {}, "is a KvU64"),
        (None, SUM, (b'\xff\x0f"\x01a', V8), {}, "is a number, a bigint or a KvU64"),
        (None, SUM, (b"\xff\x0fZ\x20\x01", V8), {}, "is a number, a bigint or a KvU64"),
    ],
)
def test_sum_min_and_max(db, stored, verb, operand, bounds, result):
    if stored:
        db.write(mutation(SET, b"k", stored))
    before = db.get(b"k")
    reply = db.try_write(mutation(verb, b"k", operand, **bounds))
    if isinstance(result, str):
        assert (reply.status, result in reply.body.decode(), db.get(b"k")) == (400, True, before)
    else:
        assert (reply.status, db.get(b"k")[1:3]) == (200, result)


def test_mutations_see_the_earlier_ones_and_racing_sums_all_count(db):
    steps = [mutation(SET, b"k", b"text"), mutation(DELETE, b"k"), mutation(SUM, b"k", u64(5))]
    db.write(*steps, mutation(MIN, b"k", u64(3)), mutation(SUM, b"k", u64(1)))
    in_parallel(lambda _: db.write(mutation(SUM, b"k", u64(1))), range(60))
    assert db.get(b"k")[1:3] == u64(64)


def test_a_key_can_end_with_its_versionstamp(db):
    stamp = db.write(mutation(SET_STAMPED, b"\x02log\0", b"v"))
    assert db.scan() == [(b"\x02log\0\x02" + stamp.hex().encode() + b"\0", b"v", BYTES, stamp)]


def test_keys_expire_unless_they_are_written_again(db):
    soon = now_ms() + 300
    expiring = [mutation(SET, key, u64(1), soon) for key in [b"set", b"summed", b"later", b"gone"]]
    again = [mutation(SET, b"set", b"", -1), mutation(SUM, b"summed", u64(1))]
    again += [
        mutation(SET, b"later", b"", soon + 10**9),
        mutation(SET_STAMPED, b"stamped", b"", soon),
    ]
    db.write(*expiring, *again, mutation(SET, b"past", b"", 1))
    wait_until(lambda: keys_of(db.scan()) == [b"later", b"set", b"summed"], "the rest expire")


def test_a_watch_gives_changes_pings_and_ends_with_its_database(node, db):
    db.write(mutation(SET, b"a", b"1"))
    with db.watch(b"a", b"b") as watch:
        assert watch.next_change() == [db.get(b"a"), None]
        db.write(mutation(SET, b"other", b""))
        db.write(mutation(SET, b"b", b"2"))
        assert watch.next_change() == [db.get(b"a"), db.get(b"b")]
        db.write(mutation(DELETE, b"a"), mutation(SET, b"b", b"2"))
        assert watch.next_change() == [None, db.get(b"b")]
        assert watch.next_frame() == b""
        node.admin("kv", "delete", db.name, "--force").check_returncode()
        assert watch.next_change() is None


def test_the_largest_requests_pass(db):
    keys = [b"%04d" % number + bytes(2044) for number in range(36)]
    for first in range(0, 36, 12):
        db.write(*(mutation(SET, key, bytes(64 * KIB)) for key in keys[first : first + 12]))
    assert [(entry.key, len(entry.data)) for entry in db.scan()] == [
        (key, 64 * KIB) for key in keys
    ]
    assert db.get(keys[0]).key == keys[0]
    checks = [(b"%d" % number, b"") for number in range(100)]
    assert len(db.write(*[mutation(SUM, b"k", u64(1))] * 1000, checks=checks)) == 10
    assert len(db.write(enqueues=[pack(b"", 0, [b"k"] * 10, [3600000] * 10)] * 1000)) == 10


def test_a_limit_is_named(db):
    def enqueue(*fields):
        return db.try_write(enqueues=[pack(*fields)])

    small = mutation(SET, b"k", b"")
    huge = mutation(SET, b"k", bigint(256**60000))
    for reply, limit in [
        (db.try_write(mutation(SET, bytes(2049), b"")), "key has at most 2048 bytes"),
        (db.try_write(mutation(SET_STAMPED, bytes(2027), b"")), "key has at most 2048 bytes"),
        (db.try_write(huge, *[mutation(SUM, b"k", bigint(1))] * 20), "at most 1048576 bytes"),
        (db.try_write(mutation(SET, b"k", bytes(65537))), "value has at most 65536 bytes"),
        (db.try_write(*[mutation(SET, b"k", bytes(64000))] * 13), "at most 819200 bytes"),
        (db.try_write(*[small] * 1000, enqueues=[b""]), "at most 1000 mutations and enqueues"),
        (db.call("/atomic_write", b"\x12\0" * 400000), "at most 1000 mutations"),
        (db.try_write(small, checks=[(b"k", b"")] * 101), "at most 100 checks"),
        (db.try_write(small, checks=[(b"k", b"short")]), "has 10 bytes"),
        (db.try_write(mutation(7, b"k", b"")), "no mutation of type 7"),
        (db.try_write(mutation(SET, b"k")), "needs a value"),
        (db.try_write(mutation(SET, b"k", (b"", 4))), "needs a value"),
        (db.try_write(mutation(SET, b"k", (b"short", LE64))), "has 8 bytes"),
        (db.try_write(mutation(SET, b"k", b"", -2)), "An expiry is"),
        (enqueue(bytes(65537)), "payload has at most 65536 bytes"),
        (enqueue(b"", now_ms() + 31 * 86400000), "at most 30 days"),
        (enqueue(b"", 0, [b"k"] * 11), "at most 10 keys"),
        (enqueue(b"", 0, [], [1] * 11), "at most 10 back-offs"),
        (enqueue(b"", 0, [], [3600001]), "at most 3600000 ms"),
        (db.try_read(*[(b"a", b"b", 1)] * 11), "at most 10 ranges"),
        (db.try_read((b"a", b"b", 500), (b"a", b"b", 501)), "at most 1000 entries"),
        (db.try_read((b"a", b"b", -1)), "at least 1"),
        (db.try_read((b"a", bytes(2050), 1)), "at most 2049 bytes"),
        (db.call("/watch", pack([pack(b"k")] * 11)), "at most 10 keys"),
        (db.call("/atomic_write", b"\x0a\x7f"), "not the protobuf message"),
        (db.call("/atomic_write", bytes(MIB + 1)), "at most 1048576 bytes"),
        (db.call("", b'{"supportedVersions": [4]}'), "from 1 to 3"),
    ]:
        assert (reply.status, limit in reply.body.decode()) == (400, True), (reply, limit)
    assert db.scan() == []


def test_a_database_is_its_own_range_behind_its_own_token(node, db, old):
    names = [db.name + suffix for suffix in ["-", "0"]] + [db.name[:-1]]
    for name in names:
        node.admin("kv", "create", name, "--token", "another").check_returncode()
        open_database(node, name, "another").write(
            mutation(SET, b"", b"x"), mutation(SET, b"\xff", b"x")
        )
    for is_reversed in [None, 1]:
        assert db.scan(b"", b"\xff" * 2049, is_reversed=is_reversed) == []
    db.write(mutation(DELETE, b"!s3|bucket|gen|"), mutation(DELETE, b""))
    intruder = open_database(node, names[0])
    for route in ["", "/snapshot_read", "/eventual/snapshot_read", "/atomic_write", "/watch"]:
        assert intruder.call(route, b"").status == 401
    assert len(open_database(node, names[0], "another").scan()) == 2
    for name in ["none", create_channel(node, token=TOKEN).name]:
        reply = open_database(node, name).call("", b"")
        assert (reply.status, reply.body) == (404, b"No database has this name.")
    assert db.wire.send("GET", f"/{db.name}", db.headers).status == 405
    db.headers["x-denokv-version"] = "2"
    assert db.call("/watch", b"").status == 400
