import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from node import MIB
from wire import etag_of, reply_on

ETAG = etag_of(b"body")
OTHER = etag_of(b"other")
PAST = "Sat, 01 Jan 2000 00:00:00 GMT"
FUTURE = "Fri, 01 Jan 2100 00:00:00 GMT"
RACERS = 8


@pytest.mark.parametrize("method", ["GET", "HEAD"])
@pytest.mark.parametrize(
    "headers, status",
    [
        ({"if-match": ETAG}, 200),
        ({"if-match": f"{OTHER}, {ETAG}"}, 200),
        ({"if-match": OTHER}, 412),
        ({"if-none-match": ETAG}, 304),
        ({"if-none-match": OTHER}, 200),
        ({"if-modified-since": PAST}, 200),
        ({"if-modified-since": FUTURE}, 304),
        ({"if-modified-since": "yesterday"}, 200),
        ({"if-unmodified-since": PAST}, 412),
        ({"if-unmodified-since": PAST, "if-match": ETAG}, 200),
        ({"range": "bytes=1-", "if-range": ETAG}, 206),
        ({"range": "bytes=1-", "if-range": OTHER}, 200),
        ({"range": "bytes=1-", "if-range": PAST}, 200),
    ],
)
def test_conditional_reads(wire, path, method, headers, status):
    wire.ok("PUT", path, b"body")
    reply = wire.call(method, path, headers=headers)
    assert reply.status == status
    assert reply.headers["etag"] == (None if status == 412 else ETAG)


def test_an_object_is_not_modified_since_its_own_date(wire, path):
    wire.ok("PUT", path, b"body")
    date = wire.ok("HEAD", path).headers["last-modified"]
    assert wire.call("GET", path, headers={"if-modified-since": date}).status == 304


def race(act):
    start = threading.Barrier(RACERS)

    def run(number):
        start.wait()
        return act(number)

    with ThreadPoolExecutor(RACERS) as pool:
        return list(pool.map(run, range(RACERS)))


@pytest.mark.parametrize("size", [8, 3 * MIB])
def test_one_of_many_creates_wins(wire, path, rng, size):
    bodies = [rng.randbytes(size) for _ in range(RACERS)]
    statuses = race(
        lambda n: wire.call("PUT", path, bodies[n], None, {"if-none-match": "*"}).status
    )
    assert sorted(statuses) == [200] + [412] * (RACERS - 1)
    assert wire.read(path) == bodies[statuses.index(200)]


def test_one_of_many_completes_wins(wire, path):
    uploads = [wire.create_upload(path) for _ in range(RACERS)]
    for number, upload in enumerate(uploads):
        wire.put_part(path, upload, 1, b"%d" % number)
    only_new = {"if-none-match": "*"}
    statuses = race(lambda n: wire.complete(path, uploads[n], [(1, b"%d" % n)], only_new).status)
    assert sorted(statuses) == [200] + [412] * (RACERS - 1)
    assert wire.read(path) == b"%d" % statuses.index(200)


def test_each_step_of_a_counter_has_one_winner(wire, path):
    wire.ok("PUT", path, b"0")

    def count(_):
        won = []
        for _ in range(30):
            old = wire.read(path)
            new = int(old) + 1
            reply = wire.call("PUT", path, b"%d" % new, None, {"if-match": etag_of(old)})
            assert reply.status in (200, 412)
            won += [new] if reply.status == 200 else []
        return won

    steps = sorted(sum(race(count), []))
    assert steps == list(range(1, int(wire.read(path)) + 1))
    assert len(steps) >= 30


def test_a_condition_is_judged_when_the_upload_ends(wire, path):
    headers = {"content-length": "4", "if-none-match": "*", "expect": "100-continue"}
    with wire.begin("PUT", path, headers=headers) as slow:
        assert slow.recv(100).startswith(b"HTTP/1.1 100")
        wire.ok("PUT", path, b"fast")
        slow.sendall(b"slow")
        assert reply_on(slow).error == (412, "PreconditionFailed")
    assert wire.read(path) == b"fast"


def test_rewriting_the_same_bytes_keeps_a_condition_true(wire, path):
    wire.ok("PUT", path, b"body")
    wire.ok("PUT", path, b"body")
    wire.ok("PUT", path, b"next", headers={"if-match": ETAG})
    assert wire.read(path) == b"next"


def test_if_match_needs_an_object(wire, path):
    assert wire.call("PUT", path, b"x", headers={"if-match": ETAG}).error == (404, "NoSuchKey")


def test_a_delete_can_have_a_condition(wire, path):
    wire.ok("PUT", path, b"body")
    assert wire.call("DELETE", path, headers={"if-match": OTHER}).status == 412
    assert wire.call("DELETE", path, headers={"if-unmodified-since": "soon"}).status == 400
    assert wire.read(path) == b"body"
    wire.ok("DELETE", path, headers={"if-match": ETAG})
    assert wire.call("HEAD", path).status == 404


@pytest.mark.parametrize("size", [8, 5000])
def test_racing_writers_of_one_key_each_get_a_version(s3, wire, bucket, path, rng, size):
    s3.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Enabled"})
    bodies = [[rng.randbytes(size) for _ in range(20)] for _ in range(RACERS)]

    def write(number):
        return [wire.ok("PUT", path, body).headers["x-amz-version-id"] for body in bodies[number]]

    written = race(write)
    listed = s3.list_object_versions(Bucket=bucket)["Versions"][::-1]
    assert len(listed) == 20 * RACERS
    for ids, own in zip(written, bodies):
        in_order = [(one["VersionId"], one["ETag"]) for one in listed if one["VersionId"] in ids]
        assert in_order == list(zip(ids, map(etag_of, own)))
