import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from node import FAST_GC, KIB, MIB, wait_until
from wire import reply_on, response_on


@pytest.fixture
def fast(new_node):
    node = new_node(*FAST_GC).start()
    node.wire.ok("PUT", "/data")
    return node


def end_empty(node):
    assert node.admin("bucket", "delete", "data", "--force").returncode == 0
    node.assert_ends_empty()


def put_many(wire, objects):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda item: wire.ok("PUT", *item), objects.items()))


def test_near_copies_are_stored_once(fast, rng):
    data = bytearray(rng.randbytes(16 * MIB))
    for version in range(5):
        fast.wire.ok("PUT", f"/data/v{version}", bytes(data))
        at = rng.randrange(len(data))
        data[at:at] = b"an insertion"
    status = fast.status()
    assert status["logical_bytes"] >= 80 * MIB
    assert status["stored_bytes"] < 18 * MIB
    assert fast.pack_bytes() < 18 * MIB
    end_empty(fast)


def test_a_chunk_stays_until_its_last_reference_goes(fast, rng):
    shared, own = rng.randbytes(3 * MIB), rng.randbytes(3 * MIB)
    fast.wire.ok("PUT", "/data/keeper", shared)
    chunks = fast.status()["chunks"]
    fast.wire.ok("PUT", "/data/other", own + shared)
    fast.wire.ok("DELETE", "/data/other")
    wait_until(lambda: fast.status()["chunks"] == chunks, "the other chunks are gone")
    wait_until(lambda: fast.pack_bytes() < 3 * MIB + 64 * KIB, "their space is back")
    assert fast.wire.read("/data/keeper") == shared
    end_empty(fast)


def test_the_space_of_small_chunks_comes_back(fast, rng):
    objects = {f"/data/{number}": rng.randbytes(2000) for number in range(1000)}
    put_many(fast.wire, objects)
    kept = dict(list(objects.items())[::2])
    for path in objects.keys() - kept.keys():
        fast.wire.ok("DELETE", path)
    wait_until(lambda: fast.pack_bytes() < 1.3 * 2000 * len(kept), "the pack is rewritten")
    assert {path: fast.wire.read(path) for path in kept} == kept
    end_empty(fast)


def test_nothing_is_reclaimed_within_its_grace(new_node, rng):
    node = new_node().start()
    node.wire.ok("PUT", "/data")
    node.wire.ok("PUT", "/data/key", rng.randbytes(MIB))
    node.wire.ok("DELETE", "/data/key")
    chunks = node.status()["chunks"]
    run = json.loads(node.admin("gc", "run", "--json").stdout)
    assert run == {"reclaimed_chunks": 0, "reclaimed_bytes": 0, "queue_depth": chunks}

    node.restart("--gc-grace", "0", "--gc-interval", "1h")
    run = json.loads(node.admin("gc", "run", "--json").stdout)
    assert (run["reclaimed_chunks"], run["queue_depth"]) == (chunks, 0)
    assert run["reclaimed_bytes"] > MIB
    assert node.pack_bytes() == 0


def test_what_failed_and_aborted_uploads_leave_is_collected(fast, rng):
    wire = fast.wire
    with wire.begin("PUT", "/data/cut", headers={"content-length": str(9 * MIB)}) as connection:
        connection.sendall(rng.randbytes(6 * MIB))
        wait_until(lambda: fast.status()["gc"]["staging_uploads"], "a batch has committed")
    wrong = {"x-amz-checksum-crc32": "AAAAAA=="}
    assert wire.call("PUT", "/data/bad", rng.randbytes(5 * MIB), None, wrong).status == 400
    upload = wire.create_upload("/data/aborted")
    for _ in range(2):
        wire.put_part("/data/aborted", upload, 1, rng.randbytes(5 * MIB))
    wire.ok("DELETE", "/data/aborted", query={"uploadId": upload})
    assert fast.status()["chunks"] > 0
    wait_until(fast.is_drained, "they are collected while the bucket stays")
    end_empty(fast)


def test_an_upload_may_stall_for_longer_than_every_grace(fast, rng):
    data = rng.randbytes(6 * MIB)
    with fast.wire.begin("PUT", "/data/slow", headers={"content-length": str(len(data))}) as slow:
        slow.sendall(data[: 5 * MIB])
        kept = 'talus_gc_orphan_outcomes_total{verdict="keep",reason="referenced"}'
        wait_until(lambda: fast.metrics()[kept], "its first chunks are older than the graces")
        assert fast.admin("gc", "run").returncode == 0
        slow.sendall(data[5 * MIB :])
        assert reply_on(slow).status == 200
    assert fast.wire.read("/data/slow") == data
    end_empty(fast)


def test_a_slow_reader_gets_an_object_that_was_deleted_meanwhile(fast, rng):
    data = rng.randbytes(48 * MIB)
    fast.wire.ok("PUT", "/data/key", data)
    with fast.wire.begin("GET", "/data/key") as connection:
        response = response_on(connection)
        fast.wire.ok("DELETE", "/data/key")
        wait_until(
            lambda: fast.status()["gc"]["queue_oldest_age_seconds"] >= 2, "the grace is over"
        )
        assert fast.admin("gc", "run").returncode == 0
        assert response.read() == data
    end_empty(fast)


def test_a_forced_delete_frees_the_name_at_once_and_survives_a_crash(fast, rng):
    wire = fast.wire
    shared = rng.randbytes(200 * KIB)
    put_many(wire, {f"/data/{number}": rng.randbytes(1500) for number in range(3000)})
    wire.ok("PUT", "/data/shared", shared)
    wire.put_in_parts("/data/parts", [rng.randbytes(5 * MIB), b"end"])
    wire.put_part("/data/open", wire.create_upload("/data/open"), 1, rng.randbytes(MIB))

    fast.admin_wire.ok("DELETE", "/admin/buckets/data", query={"force": "true"})
    wire.ok("PUT", "/data")
    assert wire.ok("GET", "/data").texts("Contents") == []
    wire.ok("PUT", "/data/shared", shared)
    fast.kill()

    wire = fast.start().wire
    assert wire.ok("GET", "/data").texts("Contents/Key") == ["shared"]
    assert wire.ok("GET", "/data", query={"uploads": ""}).texts("Upload") == []
    wait_until(lambda: fast.status()["stored_bytes"] < 201 * KIB, "the old bucket is collected")
    assert wire.read("/data/shared") == shared
    assert fast.status()["objects"] == 1
    end_empty(fast)


def test_an_upload_does_not_land_in_a_new_bucket_of_the_same_name(fast, rng):
    with fast.wire.begin("PUT", "/data/late", headers={"content-length": str(5 * MIB)}) as slow:
        slow.sendall(rng.randbytes(4 * MIB))
        wait_until(lambda: fast.status()["gc"]["staging_uploads"], "a batch has committed")
        fast.wire.ok("DELETE", "/data")
        fast.wire.ok("PUT", "/data")
        slow.sendall(rng.randbytes(MIB))
        assert reply_on(slow).error == (404, "NoSuchBucket")
    assert fast.wire.ok("GET", "/data").texts("Contents") == []
    end_empty(fast)
