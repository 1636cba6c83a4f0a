"""Several stores that back up to one folder: each prunes only its own."""

import shutil

import pytest
from backups import back_up, contents, listing, origins, restore
from node import KIB, talus
from tamper import flip


@pytest.fixture
def backups(tmp_path):
    return tmp_path / "backups"


def restored(source, target, backups):
    restore(backups, target)


def copied(source, target, backups):
    source.stop()
    shutil.copytree(source.folder, target.folder)
    source.start()


def recovered(source, target, backups):
    copied(source, target, backups)
    talus("recover", "lead", "--data", target.folder).check_returncode()


@pytest.mark.parametrize("make", [restored, copied, recovered])
def test_a_drill_and_production_prune_only_their_own(used, new_node, backups, rng, make):
    production = back_up(used.start(), backups)["origin"]
    back_up(used, backups)
    drill = new_node()
    make(used, drill, backups)
    scribble = rng.randbytes(3 * KIB)
    drill.start().wire.ok("DELETE", "/data/key")
    drill.wire.ok("PUT", "/data/scribble", scribble)
    reports = [back_up(drill, backups, "--keep", "2") for _ in range(3)]
    assert [report["deleted_backups"] for report in reports] == [0, 0, 1]
    assert reports[2]["backups_of_other_origins"] == 2
    other = reports[0]["origin"]
    assert other != production
    assert origins(backups) == {1: production, 2: production, 4: other, 5: other}
    assert [row["source"].split(":", 1)[1] for row in listing(backups)[1:3]] == [
        str(used.folder),
        str(drill.folder),
    ]
    old = new_node()
    restore(backups, old, "--backup", "1")
    assert contents(old.start()) == {"/data/key": used.data}

    used.restart()
    assert back_up(used, backups, "--keep", "1")["deleted_backups"] == 2
    assert origins(backups) == {4: other, 5: other, 6: production}
    drills = new_node()
    restore(backups, drills, "--backup", "4")
    assert contents(drills.start()) == {"/data/scribble": scribble}


def test_a_snapshot_that_is_put_back_in_place_spares_the_later_backups(used, backups, tmp_path):
    shutil.copytree(used.folder, tmp_path / "snapshot")
    used.start()
    for number in range(20):
        used.wire.ok("PUT", f"/data/{number}", b"later")
    before = back_up(used, backups)["origin"]
    used.stop()
    # The folders stay as they are, as when a file system is rolled back.
    for path in [path for path in used.folder.rglob("*") if path.is_file()]:
        path.unlink()
    shutil.copytree(tmp_path / "snapshot", used.folder, dirs_exist_ok=True)
    after = back_up(used.start(), backups, "--keep", "1")["origin"]
    for number in range(40):
        used.wire.ok("PUT", f"/data/{number}", b"other")
    back_up(used, backups, "--keep", "1")
    assert before != after and origins(backups) == {1: before, 3: after}


def test_every_node_of_a_cluster_has_the_same_origin(cluster, backups):
    first = cluster.add()
    origin = back_up(first, backups)["origin"]
    for node in cluster.grow(2):
        assert back_up(node, backups, "--keep", "1")["deleted_backups"] == 1
    cluster.kill(first)
    back_up(cluster.running()[0], backups, "--keep", "1")
    assert origins(backups) == {4: origin}


def test_a_successor_takes_over_the_origin_that_it_names(used, new_node, backups):
    used.start()
    old = [back_up(used, backups) for _ in range(3)][0]["origin"]
    successor = new_node()
    restore(backups, successor)
    flags = ["--keep", "3", "--prune-origin", old]
    new = back_up(successor.start(), backups, *flags)["origin"]
    assert origins(backups) == {2: old, 3: old, 4: new}
    back_up(used, backups)
    back_up(successor, backups, *flags)
    assert origins(backups) == {4: new, 5: old, 6: new}
    back_up(successor, backups, *flags)
    assert origins(backups) == {4: new, 6: new, 7: new}
    result = successor.admin("backup", "--to", backups, *flags)
    assert result.returncode == 0
    assert f"no backup in the folder has the origin {old}" in result.stderr


def test_a_backup_whose_origin_is_in_doubt_stays_until_it_is_named(used, backups):
    used.start()
    own = [back_up(used, backups) for _ in range(4)][0]["origin"]
    files = sorted((backups / "origins").iterdir())
    files[0].unlink()
    flip(files[1], 3)
    shutil.copy(files[3], files[2])
    assert back_up(used, backups, "--keep", "1")["backups_of_other_origins"] == 3
    assert origins(backups) == {1: "unknown", 2: "unknown", 3: "unknown", 5: own}
    back_up(used, backups, "--keep", "1", "--prune-origin", "unknown")
    assert origins(backups) == {6: own}
    assert len(list((backups / "origins").iterdir())) == 1


def test_a_restore_warns_that_the_newest_may_be_another_stores(used, new_node, backups):
    back_up(used.start(), backups)
    drill = new_node()
    assert talus("restore", "--from", backups, "--data", drill.folder).stderr == ""
    origin = back_up(drill.start(), backups)["origin"]
    result = talus("restore", "--from", backups, "--data", new_node().folder)
    assert f"several origins, and the newest is from {origin}" in result.stderr


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--prune-origin", "unknown"], "needs --keep"),
        (["--keep", "1", "--prune-origin", "all"], "as 'talus restore --list' shows them"),
        (["--keep", "1", "--prune-origin", "0"], "as 'talus restore --list' shows them"),
        (["--keep", "1", "--prune-origin", "1,"], "as 'talus restore --list' shows them"),
        (["--keep", "1", "--prune-origin", ",".join(["1"] * 65)], "up to 64"),
    ],
)
def test_a_malformed_origin_is_refused(node, backups, flags, message):
    result = node.admin("backup", "--to", backups, *flags)
    assert result.returncode == 2 and message in result.stderr
    assert not backups.exists()
