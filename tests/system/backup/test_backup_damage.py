"""Damage in a folder of backups: the next backup mends it, or deletes nothing and says so."""

import shutil

import pytest
from backups import back_up, contents, find_in_extents, origins, restore
from node import KIB, MIB, talus
from tamper import Rows, find_in_packs, flip, forge, name_of, overwrite, rot


@pytest.fixture
def backups(tmp_path):
    return tmp_path / "backups"


@pytest.fixture
def source(used, backups, rng):
    """It runs, and has two backups."""
    used.small = rng.randbytes(3 * KIB)
    used.start().wire.ok("PUT", "/data/small", used.small)
    used.objects = contents(used)
    back_up(used, backups)
    back_up(used, backups)
    return used


def halve(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def first_pack(folder):
    return min((folder / "packs").glob("*.pack"))


def zero_in_a_pack(folder, node):
    pack, offset = find_in_packs(folder, node.small)
    overwrite(pack, offset + 1000, bytes(16))


def zero_in_an_extent(folder, node):
    extent, offset = find_in_extents(folder, node.data)
    overwrite(extent, offset + 1000, bytes(16))


def flip_in_a_header(folder, node):
    pack, offset = find_in_packs(folder, node.small)
    flip(pack, offset - 30)


def flip_every_table(folder, node):
    tables = list((folder / "index").glob("*.ldb"))
    assert tables
    for table in tables:
        flip(table, 20)


def change_a_row(edit):
    def change(folder, node):
        Rows(folder, "index").change(b"!s3|chunkblob|", name_of(node.small), edit)

    return change


DAMAGE = {
    "zeros": zero_in_a_pack,
    "zeros in an extent": zero_in_an_extent,
    "lost extents": lambda folder, node: shutil.rmtree(folder / "extents"),
    "tally": lambda folder, node: flip(folder / "extents" / "tally", 1),
    "header": flip_in_a_header,
    "forged record": lambda folder, node: forge(folder, node.small),
    "short pack": lambda folder, node: halve(first_pack(folder)),
    "lost pack": lambda folder, node: first_pack(folder).unlink(),
    "lost packs": lambda folder, node: shutil.rmtree(folder / "packs"),
    "short floor": lambda folder, node: halve(folder / "packs" / "floor"),
    "lost floor": lambda folder, node: (folder / "packs" / "floor").unlink(),
    "tables": flip_every_table,
    "manifest": lambda folder, node: flip(next((folder / "index").glob("MANIFEST-*")), 10),
    "lost index": lambda folder, node: shutil.rmtree(folder / "index"),
    "unreadable row": change_a_row(lambda row: b"\x07" + row[1:]),
    "misleading row": change_a_row(lambda row: b"\x01\x7f" + row[2:]),
    "lost place": lambda folder, node: Rows(folder, "index").delete(b"!s3|extent|"),
    "label": lambda folder, node: flip(folder / "talus-backup", 4),
    "short label": lambda folder, node: halve(folder / "talus-backup"),
    "lost label": lambda folder, node: (folder / "talus-backup").unlink(),
    "surplus record": lambda folder, node: flip(folder / "backups" / "00000001.backup", 4),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_what_a_pruning_backup_keeps_is_whole(source, new_node, backups, kind):
    label = (backups / "talus-backup").read_bytes()
    DAMAGE[kind](backups, source)
    assert back_up(source, backups, "--keep", "1")["deleted_backups"] == 2
    target = new_node()
    restore(backups, target)
    assert contents(target.start()) == source.objects
    assert (backups / "talus-backup").read_bytes() == label
    result = source.admin("backup", "--to", backups, "--verify")
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("flags", [[], ["--keep", "3"]])
def test_any_backup_mends_the_older_ones(source, new_node, backups, flags):
    """The store still has the chunks of what is deleted, for the grace."""
    source.wire.ok("DELETE", "/data/small")
    zero_in_an_extent(backups, source)
    rot(backups, source.small)
    report = back_up(source, backups, *flags)
    assert (report["damaged_chunks_in_folder"], report["damaged_backups"]) == (2, [])
    for number, objects in [("1", source.objects), ("3", {"/data/key": source.data})]:
        target = new_node()
        restore(backups, target, "--backup", number)
        assert contents(target.start()) == objects


def lose_a_chunk(folder, node):
    node.wire.ok("DELETE", "/data/small")
    node.restart("--gc-grace", "0")
    node.admin("gc", "run").check_returncode()
    rot(folder, node.small)


def lose_the_state(folder, node):
    """The second backup has only added its metadata."""
    flip(max((folder / "packs").glob("*.pack")), 100)


def lose_the_record(folder, node):
    flip(folder / "backups" / "00000002.backup", 4)


@pytest.mark.parametrize("lose", [lose_a_chunk, lose_the_state, lose_the_record])
def test_nothing_goes_while_a_backup_that_stays_cannot_be_mended(source, new_node, backups, lose):
    lose(backups, source)
    report = back_up(source, backups, "--keep", "2", status=3)
    assert (report["deleted_backups"], report["damaged_backups"]) == (0, [{"backup": "00000002"}])
    assert len(list((backups / "backups").iterdir())) == 3
    back_up(source, backups, "--verify", status=3)
    back_up(source, backups)
    target = new_node()
    restore(backups, target)
    assert contents(target.start()) == contents(source)
    assert back_up(source, backups, "--keep", "2")["deleted_backups"] == 4


def test_another_origins_damaged_backup_can_be_given_up(source, new_node, backups):
    drill = new_node()
    restore(backups, drill)
    scribble = source.small[::-1]
    drill.start().wire.ok("PUT", "/data/scribble", scribble)
    back_up(drill, backups)
    rot(backups, scribble)
    result = source.admin("backup", "--to", backups, "--keep", "1")
    assert result.returncode == 3 and "backup 00000003 lacks 3072 bytes" in result.stderr
    assert list(origins(backups)) == [1, 2, 3, 4]
    (backups / "backups" / "00000003.backup").unlink()
    assert back_up(source, backups, "--keep", "1")["deleted_backups"] == 3


def test_rot_in_both_places_fails_a_backup_that_does_not_prune(source, backups):
    rot(backups, source.small)
    rot(source.folder, source.small)
    assert back_up(source, backups, status=3)["missing_bytes"] == len(source.small)


@pytest.mark.parametrize("kind", ["short floor", "tables", "short label", "lost label"])
@pytest.mark.parametrize("has_origins", [True, False])
def test_a_restore_needs_only_packs_and_record(source, new_node, backups, kind, has_origins):
    if not has_origins:
        shutil.rmtree(backups / "origins")
    DAMAGE[kind](backups, source)
    target = new_node()
    assert restore(backups, target)["logical_bytes"] == MIB + len(source.small)
    assert talus("fsck", "--data", target.folder).returncode == 0
