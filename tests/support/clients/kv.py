"""A bare KV Connect client over HTTP/1.1, with a protobuf codec of its own."""

import struct
import uuid
from collections import defaultdict, namedtuple

from folders import varint
from wire import Wire

KV_FLAGS = ["--kv-listen", "127.0.0.1:0"]
TOKEN = "the-database-token"
V8, LE64, BYTES = 1, 2, 3
SET, DELETE, SUM, MAX, MIN, SET_STAMPED = 1, 2, 3, 4, 5, 9
Entry = namedtuple("Entry", "key data encoding stamp")


def pack(*fields):
    """The first is field 1. A list repeats, and None leaves a field out."""
    out = b""
    for number, field in enumerate(fields, 1):
        for value in field if isinstance(field, list) else [field]:
            if isinstance(value, bytes):
                out += varint(number << 3 | 2) + varint(len(value)) + value
            elif value is not None:
                out += varint(number << 3) + varint(value % 2**64)
    return out


def take_varint(data, at):
    number = shift = 0
    while True:
        number |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 128:
            return number, at


def unpack(data):
    """Each field's values, by its number."""
    fields = defaultdict(list)
    at = 0
    while at < len(data):
        tag, at = take_varint(data, at)
        value, at = take_varint(data, at)
        if tag & 7 == 2:
            value, at = data[at : at + value], at + value
        fields[tag >> 3].append(value)
    return fields


def entry_in(data):
    fields = unpack(data)
    return Entry(b"".join(fields[1]), b"".join(fields[2]), fields[3][0], fields[4][0])


def u64(number):
    return (number % 2**64).to_bytes(8, "little"), LE64


def double(number):
    return b"\xff\x0fN" + struct.pack("<d", number), V8


def bigint(number):
    size = (abs(number).bit_length() + 63) // 64 * 8
    return b"\xff\x0fZ" + varint(2 * size + (number < 0)) + abs(number).to_bytes(size, "little"), V8


def mutation(verb, key, value=None, expires_ms=None, lowest=None, highest=None, clamps=None):
    """`value` is bytes, or a pair of bytes and an encoding."""
    value = (value, BYTES) if isinstance(value, bytes) else value
    bounds = (bound and bound[0] for bound in [lowest, highest])
    return pack(key, value and pack(*value), verb, expires_ms, *bounds, clamps)


def kv_address(node):
    return node.await_log(r"listening: KV at https?://(\S+)\n")[1]


class Database:
    def __init__(self, wire, name, token=TOKEN):
        self.wire = wire
        self.name = name
        self.headers = {"authorization": f"Bearer {token}", "x-denokv-version": "3"}

    def call(self, route, body):
        return self.wire.send("POST", f"/{self.name}{route}", self.headers, body)

    def try_write(self, *mutations, checks=(), enqueues=()):
        checks = [pack(key, stamp) for key, stamp in checks]
        return self.call("/atomic_write", pack(checks, list(mutations), list(enqueues)))

    def write(self, *mutations, **more):
        """The versionstamp, or the list of the checks that have failed."""
        return outcome_in(self.try_write(*mutations, **more))

    def try_read(self, *ranges, endpoint=""):
        return self.call(f"{endpoint}/snapshot_read", pack([pack(*each) for each in ranges]))

    def scan(self, begin=b"", end=b"\xff\xff", limit=1000, is_reversed=None):
        (page,) = pages_in(self.try_read((begin, end, limit, is_reversed)))
        return page

    def get(self, key):
        return next(iter(self.scan(key, key + b"\0", 1)), None)

    def watch(self, *keys):
        return Watch(self, keys)


def outcome_in(reply):
    assert reply.status == 200, reply
    fields = unpack(reply.body)
    assert fields[1] == [2 if fields[4] else 1]
    return list(fields[4][0]) if fields[4] else fields[2][0]


def pages_in(reply):
    assert reply.status == 200, reply
    return [[entry_in(each) for each in unpack(page)[1]] for page in unpack(reply.body)[1]]


class Watch:
    def __init__(self, database, keys):
        self.connection = database.wire.connect()
        body = pack([pack(key) for key in keys])
        self.connection.request("POST", f"/{database.name}/watch", body, database.headers)
        self.response = self.connection.getresponse()
        assert self.response.status == 200, self.response.read()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.connection.close()

    def next_frame(self):
        """Empty for a ping, and None at the end."""
        head = self.response.read(4)
        if size := int.from_bytes(head, "little"):
            return self.response.read(size)
        return b"" if head else None

    def next_change(self):
        """For each key its entry, or None if it is absent. None at the end."""
        while (frame := self.next_frame()) == b"":
            continue
        if frame is None:
            return None
        slots = list(map(unpack, unpack(frame)[2]))
        assert all(slot[1] == [1] for slot in slots)
        return [entry_in(slot[2][0]) if slot[2] else None for slot in slots]


def open_database(node, name, token=TOKEN):
    return Database(Wire(kv_address(node), None, None), name, token)


def create_database(node):
    name = f"d-{uuid.uuid4().hex}"
    result = getattr(node, "command", node.admin)("kv", "create", name, "--token", TOKEN)
    assert result.returncode == 0, result.stderr
    return open_database(node, name)
