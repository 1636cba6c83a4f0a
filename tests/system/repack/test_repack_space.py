"""What near-copies take on one node, and what repack leaves alone."""

import pytest
from access import Caller
from cluster import in_parallel
from node import KIB, MIB, wait_until
from sealing import WITH_MASTER_KEY
from stacking import (
    NO_GRACE,
    assert_reads,
    chunk_bytes,
    dumps,
    extent_bytes,
    extents,
    images,
    numbered,
    repack,
    report_of,
    upload,
)


@pytest.fixture
def lone(new_node):
    node = new_node(*NO_GRACE, env=WITH_MASTER_KEY).start()
    node.wire.ok("PUT", "/data")
    return node


def store_nightly(node, objects):
    for path, data in objects.items():
        node.wire.ok("PUT", path, data)
        repack(node)


def store_at_once(node, objects):
    upload(node.wire, objects)
    repack(node)


@pytest.mark.parametrize("store", [store_at_once, store_nightly])
def test_ten_dumps_take_little_more_than_one(lone, rng, store):
    objects = numbered(dumps(rng, 10))
    first = dict([objects.popitem()])
    store(lone, first)
    one = chunk_bytes(lone)
    store(lone, objects)
    assert chunk_bytes(lone) < 1.35 * one
    lone.restart()
    assert_reads(lone.wire, first | objects)


@pytest.mark.parametrize("store", [store_at_once, store_nightly])
def test_images_take_one_copy_and_their_changed_sectors(lone, rng, store):
    objects = numbered(images(rng, 6, size=8 * MIB, sectors=40))
    store(lone, objects)
    assert chunk_bytes(lone) < 1.2 * (8 * MIB + 5 * 40 * 4 * KIB)
    assert_reads(lone.wire, objects)


def test_parts_and_names_do_not_matter(lone, rng):
    old, new = dumps(rng, 2, size=11 * MIB)
    lone.wire.put_in_parts("/data/monday.sql", [old[: 5 * MIB], old[5 * MIB :]])
    repack(lone)
    one = chunk_bytes(lone)
    lone.wire.put_in_parts("/data/other/name", [new[: 6 * MIB], new[6 * MIB :]])
    repack(lone)
    assert chunk_bytes(lone) < 1.15 * one
    assert_reads(lone.wire, {"/data/monday.sql": old, "/data/other/name": new})


def test_a_file_finds_its_own_repeated_members(lone, rng):
    members = dumps(rng, 3, size=3 * MIB)
    store_at_once(lone, {"/data/tar": b"".join(members)})
    assert chunk_bytes(lone) < 0.7 * len(members[0])
    assert lone.wire.read("/data/tar") == b"".join(members)


def test_every_range_reads_right(lone, rng):
    objects = numbered(dumps(rng, 4)) | numbered(images(rng, 3), "/data/image")
    store_at_once(lone, objects)
    for path, data in objects.items():
        for _ in range(10):
            start = rng.randrange(len(data))
            end = min(start + rng.choice([1, 5000, 400_000]), len(data))
            reply = lone.wire.call("GET", path, headers={"range": f"bytes={start}-{end - 1}"})
            assert reply.body == data[start:end]


def test_the_disk_stays_level_when_the_oldest_goes_each_night(lone, rng):
    objects = numbered(dumps(rng, 12, size=MIB))
    paths = list(objects)
    sizes = []
    for night, path in enumerate(paths):
        lone.wire.ok("PUT", path, objects[path])
        if night >= 3:
            lone.wire.ok("DELETE", paths[night - 3])
        repack(lone)
        sizes.append(chunk_bytes(lone))
    assert sizes[-1] < 1.1 * sizes[3]
    assert_reads(lone.wire, {path: objects[path] for path in paths[-3:]})


@pytest.mark.parametrize("order", [[4, 3, 2, 1, 0], [2, 0, 4, 1, 3]])
def test_versions_can_go_in_any_order_and_the_disk_returns(lone, rng, order):
    objects = numbered(dumps(rng, 5))
    store_at_once(lone, objects)
    for number in order:
        before = extent_bytes(lone)
        del objects[f"/data/{number:02}"]
        lone.wire.ok("DELETE", f"/data/{number:02}")
        assert repack(lone)["dead_bytes"] == 0
        assert extent_bytes(lone) < 1.1 * before
        assert_reads(lone.wire, objects)
    assert extents(lone) == []
    lone.wire.ok("DELETE", "/data")
    lone.assert_ends_empty()


def test_a_new_version_finds_what_came_back_on_top(lone, rng):
    objects = numbered(dumps(rng, 3))
    store_at_once(lone, {path: objects[path] for path in ["/data/00", "/data/01"]})
    lone.wire.ok("DELETE", "/data/01")
    repack(lone)
    one = chunk_bytes(lone)
    store_at_once(lone, {"/data/02": objects["/data/02"]})
    assert chunk_bytes(lone) < 1.2 * one


def test_what_cannot_shrink_stays_in_its_pack_and_is_examined_once(lone, rng):
    objects = {"/data/noise": rng.randbytes(4 * MIB)}
    store_at_once(lone, objects)
    again = repack(lone)
    assert (again["examined_bytes"], again["written_bytes"]) == (4 * MIB, 0)
    assert extents(lone) == []
    assert_reads(lone.wire, objects)


def test_encrypted_and_small_objects_are_not_listed(lone, rng):
    data = dumps(rng, 1)[0]
    lone.wire.ok("PUT", "/data/sealed", data, headers={"x-amz-server-side-encryption": "AES256"})
    lone.wire.ok("PUT", "/data/small", data[: 4 * KIB])
    assert report_of(lone, "repack", "status")["waiting_versions"] == 0
    assert repack(lone)["extents"] == 0


def test_extents_full_of_tiny_stacks_are_not_merged_again(lone, rng):
    bodies = [rng.randbytes(256) * 32 for _ in range(4200)]
    in_parallel(lambda item: lone.wire.ok("PUT", *item), numbered(bodies).items())
    first = repack(lone)
    assert first["extents"] == 5
    assert repack(lone)["written_bytes"] == first["written_bytes"]


def test_buckets_share_no_stack(lone, rng):
    first, second = dumps(rng, 2)
    lone.wire.ok("PUT", "/other")
    store_at_once(lone, {"/data/dump": first})
    one = chunk_bytes(lone)
    store_at_once(lone, {"/other/dump": second})
    assert chunk_bytes(lone) > 1.8 * one


def test_root_reuses_stacked_chunks(lone, rng):
    data = dumps(rng, 1)[0]
    store_at_once(lone, {"/data/first": data})
    lone.wire.ok("PUT", "/data/again", data)
    assert lone.pack_bytes() == 0
    assert lone.metrics()["talus_deduplicated_bytes_total"] == len(data)
    lone.wire.ok("DELETE", "/data/first")
    repack(lone)
    assert lone.wire.read("/data/again") == data


def test_the_copy_that_a_user_uploads_again_is_dropped(lone, rng):
    data = dumps(rng, 1)[0]
    store_at_once(lone, {"/data/first": data})
    before = extents(lone)
    ann = Caller(lone, "ann")
    ann.wire.ok("PUT", "/anns")
    ann.wire.ok("PUT", "/anns/again", data)
    assert lone.pack_bytes() > 0
    repack(lone)
    assert (extents(lone), lone.pack_bytes()) == (before, 0)
    assert ann.wire.read("/anns/again") == data


def test_it_runs_by_itself_once_the_data_has_settled(new_node, rng):
    node = new_node(*NO_GRACE, "--gc-interval", "200ms").start()
    node.wire.ok("PUT", "/data")
    objects = numbered(dumps(rng, 3))
    upload(node.wire, objects)
    waiting = report_of(node, "repack", "status")
    assert (waiting["waiting_versions"], waiting["extents"]) == (3, 0)
    assert waiting["waiting_bytes"] == sum(map(len, objects.values()))

    node.restart("--repack-after", "1s")
    wait_until(lambda: extents(node) and node.pack_bytes() == 0, "the packs give way to extents")
    assert_reads(node.wire, objects)
    assert node.admin("bucket", "delete", "data", "--force").returncode == 0
    wait_until(lambda: not extents(node), "the extents are gone")
    node.assert_ends_empty()


def test_the_reports_say_what_each_way_saves(lone, rng):
    objects = numbered(dumps(rng, 5))
    size = len(objects["/data/04"])
    upload(lone.wire, objects | {"/data/copy": objects["/data/04"]})
    assert lone.status()["disk"]["saved_by_similarity_bytes"] == 0
    assert lone.metrics()["talus_repack_waiting_versions"] == 6
    repack(lone)

    status = lone.status()
    ways = ["deduplication", "similarity", "compression"]
    saved = {way: status["disk"][f"saved_by_{way}_bytes"] for way in ways}
    stored = extent_bytes(lone)
    assert status["logical_bytes"] - sum(saved.values()) == pytest.approx(stored, rel=0.01)
    assert saved["deduplication"] == pytest.approx(size, rel=0.2)
    assert saved["similarity"] == pytest.approx(4 * stored, rel=0.25)
    assert status["stored_bytes"] == status["repack"]["extent_bytes"] == stored
    assert status["disk"]["parts"]["live_bytes"] == pytest.approx(stored, rel=0.01)
    assert sum(status["disk"]["parts"].values()) == status["disk"]["total_bytes"]
    metrics = lone.metrics()
    assert {way: metrics[f'talus_saved_bytes{{by="{way}"}}'] for way in ways} == saved
    assert metrics["talus_repack_waiting_bytes"] == 0


def test_a_held_format_refuses_a_run_and_is_repacked_once_it_rises(new_node, rng):
    node = new_node("--hold-format").start()
    node.wire.ok("PUT", "/data")
    objects = numbered(dumps(rng, 3))
    upload(node.wire, objects)
    before = chunk_bytes(node)
    assert "--hold-format" in node.admin("repack", "run").stderr
    node.flags = []
    node.restart()
    repack(node)
    assert chunk_bytes(node) < before / 2
    assert_reads(node.wire, objects)
