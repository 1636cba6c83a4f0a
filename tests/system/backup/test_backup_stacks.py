"""A folder of backups stacks near-copies as the store does, and a restore keeps them stacked."""

import pytest
from backups import back_up, contents, disk_bytes, extents_in, listing, restore
from node import KIB, MIB, talus, wait_until
from sealing import WITH_MASTER_KEY
from stacking import NO_GRACE, chunk_bytes, dumps, files_with, images, numbered, repack, upload
from tamper import find_in_packs

SLACK = 64 * KIB  # For the metadata, and for blocks that are filled only in part.


@pytest.fixture
def backups(tmp_path):
    return tmp_path / "backups"


@pytest.fixture
def source(new_node):
    node = new_node(*NO_GRACE, env=WITH_MASTER_KEY).start()
    node.wire.ok("PUT", "/data")
    return node


def restored(backups, node, *flags):
    restore(backups, node, *flags)
    assert talus("fsck", "--data", node.folder).returncode == 0
    return node.start()


@pytest.mark.parametrize("make", [dumps, images])
def test_each_night_adds_what_it_adds_to_the_store(source, new_node, backups, rng, make):
    objects = numbered(make(rng, 5, size=2 * MIB))
    store_sizes = []
    for night, (path, data) in enumerate(objects.items()):
        source.wire.ok("PUT", path, data)
        repack(source)
        store_sizes.append(chunk_bytes(source))
        report = back_up(source, backups)
        assert 0 < report["fetched_bytes"] <= len(data)
        assert night == 0 or report["added_bytes"] < store_sizes[0] / 4
        assert disk_bytes(backups) < 1.15 * store_sizes[-1] + SLACK
    assert disk_bytes(backups) < 1.5 * store_sizes[0]
    assert not (backups / "scratch").exists()

    before = extents_in(backups)
    report = back_up(source, backups)
    assert (report["fetched_bytes"], extents_in(backups)) == (0, before)
    assert report["added_bytes"] < 16 * KIB, "only some of the metadata is new"

    for night in [0, 2, 4]:
        target = restored(backups, new_node(), "--backup", night + 1)
        assert contents(target) == dict(list(objects.items())[: night + 1])
        assert chunk_bytes(target) < 1.15 * store_sizes[night] + SLACK


def test_the_folder_is_small_before_the_store_is(source, backups, rng):
    """The keys sort against the order of time, in which the versions must be stacked."""
    versions = dumps(rng, 5)
    upload(source.wire, {f"/data/{9 - age}": data for age, data in enumerate(versions)})
    back_up(source, backups)
    assert disk_bytes(backups) < chunk_bytes(source) / 3
    repack(source)
    assert disk_bytes(backups) < 1.05 * chunk_bytes(source) + SLACK


def test_keep_returns_the_space_of_what_only_the_deleted_backups_had(
    source, new_node, backups, rng
):
    versions = images(rng, 4, size=2 * MIB, sectors=60)
    for data in versions:
        source.wire.ok("PUT", "/data/image", data)
        repack(source)
        back_up(source, backups, "--keep", "4")
    assert disk_bytes(backups) > 2.5 * MIB
    back_up(source, backups, "--keep", "3")
    assert [int(row["backup"]) for row in listing(backups)] == [3, 4, 5]
    assert contents(restored(backups, new_node(), "--backup", "3")) == {"/data/image": versions[2]}
    back_up(source, backups, "--keep", "1")
    assert disk_bytes(backups) < 2 * MIB + SLACK
    assert contents(restored(backups, new_node())) == {"/data/image": versions[3]}

    source.wire.ok("DELETE", "/data/image")
    repack(source)
    back_up(source, backups, "--keep", "1")
    assert extents_in(backups) == [] and disk_bytes(backups) < SLACK


def test_one_deleted_object_leaves_its_extent_and_is_not_restored(source, new_node, backups, rng):
    secret = rng.randbytes(10 * KIB)
    upload(source.wire, {"/data/large": rng.randbytes(3 * MIB), "/data/secret": secret})
    back_up(source, backups)
    source.wire.ok("DELETE", "/data/secret")
    repack(source)
    back_up(source, backups)
    assert files_with(backups / "extents", secret[:64])
    target = new_node()
    restore(backups, target)
    assert not files_with(target.folder, secret[:64])
    back_up(source, backups, "--keep", "1")
    assert not files_with(backups / "extents", secret[:64])


def test_small_and_encrypted_objects_stay_in_packs(source, new_node, backups, rng):
    objects = {"/data/small": rng.randbytes(7 * KIB), "/data/sealed": rng.randbytes(MIB)}
    source.wire.ok("PUT", "/data/small", objects["/data/small"])
    headers = {"x-amz-server-side-encryption": "AES256"}
    source.wire.ok("PUT", "/data/sealed", objects["/data/sealed"], headers=headers)
    back_up(source, backups)
    assert extents_in(backups) == [] and find_in_packs(backups, objects["/data/small"])
    assert contents(restored(backups, new_node(env=WITH_MASTER_KEY))) == objects


def test_buckets_share_no_stack(source, backups, rng):
    source.wire.ok("PUT", "/other")
    first, second = images(rng, 2, size=MIB, sectors=200)
    upload(source.wire, {"/data/image": first, "/other/image": second})
    back_up(source, backups)
    assert len(extents_in(backups)) == 2 and disk_bytes(backups) > 1.9 * MIB


def test_a_restored_store_goes_on_stacking_and_ends_empty(source, new_node, backups, rng):
    *older, newest = dumps(rng, 4)
    upload(source.wire, numbered(older))
    back_up(source, backups)
    target = restored(backups, new_node(*NO_GRACE))
    before = chunk_bytes(target)
    target.wire.ok("PUT", "/data/newest", newest)
    target.wire.ok("DELETE", "/data/00")
    repack(target)
    assert chunk_bytes(target) < 1.1 * before
    assert contents(target) == {"/data/01": older[1], "/data/02": older[2], "/data/newest": newest}
    assert back_up(target, backups)["added_bytes"] < before / 4
    target.admin("bucket", "delete", "data", "--force").check_returncode()
    repack(target)
    assert chunk_bytes(target) == 0
    target.assert_ends_empty()


def test_backups_are_whole_while_the_store_repacks(new_node, backups, rng):
    source = new_node(*NO_GRACE, "--repack-after", "0s", "--gc-interval", "100ms").start()
    source.wire.ok("PUT", "/data")
    objects = numbered(dumps(rng, 6, size=MIB))
    paths = list(objects)
    for night, path in enumerate(paths):
        source.wire.ok("PUT", path, objects[path])
        if night >= 3:
            source.wire.ok("DELETE", paths[night - 3])
        if night == 1:
            wait_until(lambda: any(source.folder.glob("packs/*.extent")), "repack has begun")
        assert back_up(source, backups, "--keep", "3")["missing_bytes"] == 0
    for number in [4, 5, 6]:
        target = restored(backups, new_node(), "--backup", number)
        assert contents(target) == {path: objects[path] for path in paths[number - 3 : number]}
