"""Backups between a release and this version."""

import shutil

import pytest
from backups import back_up, contents, extents_in, listing, origins, restore
from node import KIB
from releases import FORMATS, Release
from tamper import fingerprint, rot
from wire import DIGESTS

pytestmark = pytest.mark.long


@pytest.fixture(params=FORMATS, ids=lambda number: f"format-{number}")
def release(request):
    return Release(request.param)


@pytest.fixture
def backups(tmp_path):
    return tmp_path / "backups"


@pytest.fixture
def old(release, new_node, rng):
    """A node that runs the release."""
    node = new_node()
    node.present_program = node.program
    node.objects = {"/data/key": rng.randbytes(50 * KIB)}
    release.install(node).start().wire.ok("PUT", "/data")
    node.wire.ok("PUT", "/data/key", node.objects["/data/key"])
    return node


def upgrade(node, *flags):
    node.program = node.present_program
    node.restart(*flags)


def test_a_releases_folder_stays_usable_and_is_pruned_only_on_request(
    release, old, new_node, backups
):
    release.back_up(old, backups)
    assert back_up(old, backups, "--keep", "1")["deleted_backups"] == 0
    upgrade(old)
    report = back_up(old, backups, "--keep", "1")
    assert (report["fetched_bytes"], report["deleted_backups"]) == (0, 0)
    assert origins(backups) == {1: "unknown", 2: "unknown", 3: report["origin"]}
    target = new_node()
    restore(backups, target, "--backup", "1")
    assert contents(target.start()) == old.objects
    back_up(old, backups, "--keep", "3", "--prune-origin", "unknown")
    assert list(origins(backups)) == [2, 3, 4]


def test_a_release_restores_and_goes_on_with_a_held_stores_backups(release, old, new_node, backups):
    upgrade(old, "--hold-format")
    back_up(old, backups)
    assert listing(backups)[0]["format"] == release.format
    assert not (backups / "extents").exists()
    target = release.install(new_node())
    release.run("restore", "--from", backups, "--data", target.folder).check_returncode()
    assert contents(target.start()) == old.objects
    release.back_up(old, backups)


def release_restores(release, backups, node, number):
    flags = ["--from", backups, "--data", node.folder, "--backup", number]
    release.run("restore", *flags).check_returncode()
    return contents(release.install(node).start())


@pytest.mark.parametrize("has_index", [True, False])
def test_a_release_reads_a_folder_whose_dead_bytes_are_zeroed(
    release, old, new_node, backups, rng, has_index
):
    upgrade(old, "--hold-format")
    for name in "gone", "kept":
        old.objects[f"/data/{name}"] = rng.randbytes(3 * KIB)
        old.wire.ok("PUT", f"/data/{name}", old.objects[f"/data/{name}"])
    back_up(old, backups)
    old.wire.ok("DELETE", "/data/gone")
    del old.objects["/data/gone"]
    assert back_up(old, backups, "--keep", "1")["deleted_backups"] == 1
    if not has_index:
        shutil.rmtree(backups / "index")
        release.back_up(old, backups)
    assert release_restores(release, backups, new_node(), "2") == old.objects


def test_chunks_stay_in_packs_for_as_long_as_a_releases_backup_needs_them(
    release, old, new_node, backups, rng
):
    release.back_up(old, backups)
    upgrade(old)
    newer = rng.randbytes(20 * KIB)
    old.wire.ok("PUT", "/data/newer", newer)
    assert back_up(old, backups)["fetched_bytes"] == len(newer)
    assert sum(path.stat().st_size for path in extents_in(backups)) // KIB == 20
    assert release_restores(release, backups, new_node(), "1") == old.objects

    back_up(old, backups, "--keep", "1", "--prune-origin", "unknown")
    assert back_up(old, backups)["fetched_bytes"] == 0
    assert sum(path.stat().st_size for path in extents_in(backups)) // KIB == 70
    with pytest.raises(LookupError):
        rot(backups, old.objects["/data/key"])
    target = new_node()
    restore(backups, target)
    assert contents(target.start()) == old.objects | {"/data/newer": newer}


def test_a_releases_backup_that_was_away_gets_its_chunks_back_from_the_extents(
    release, old, new_node, backups
):
    release.back_up(old, backups)
    upgrade(old, "--gc-grace", "0")
    back_up(old, backups)
    record, away = backups / "backups" / "00000001.backup", backups / "away"
    record.rename(away)
    back_up(old, backups)
    away.rename(record)
    target = release.install(new_node())
    restore(backups, target, "--backup", "1")
    assert contents(target.start()) == old.objects

    old.wire.ok("DELETE", "/data/key")
    old.admin("gc", "run").check_returncode()
    assert back_up(old, backups, "--verify")["damaged_backups"] == []
    assert release_restores(release, backups, new_node(), "1") == old.objects


def test_a_release_opens_what_is_restored_at_its_format(release, old, new_node, backups):
    release.back_up(old, backups)
    target = release.install(new_node())
    restore(backups, target)
    release.run("fsck", "--data", target.folder).check_returncode()
    assert contents(target.start()) == old.objects


def test_a_release_neither_restores_nor_takes_a_newer_backup(release, used, new_node, backups):
    back_up(used.start(), backups)
    target = new_node()
    result = release.run("restore", "--from", backups, "--data", target.folder)
    assert result.returncode == 1 and "newer format" in result.stderr
    assert not target.folder.exists()
    flags = ["--to", backups, "--keep", "1", "--admin-url", f"http://{used.admin_address}"]
    result = release.run("admin", "backup", *flags)
    assert result.returncode == 1 and "upgrade the talus that takes the backups" in result.stderr
    assert list(origins(backups)) == [1]


def test_a_backup_of_a_later_format_is_refused_and_left_alone(used, new_node, backups):
    back_up(used.start(), backups)
    record = backups / "backups" / "00000001.backup"
    value = record.read_bytes()[:-5] + b"\x63 and more fields"
    record.write_bytes(value + DIGESTS["crc32c"](value))
    before = fingerprint(backups)
    assert "newer format 99" in restore(backups, new_node(), status=1)["message"]
    assert "newer format 99" in back_up(used, backups, "--keep", "1", status=1)["message"]
    assert fingerprint(backups) == before
