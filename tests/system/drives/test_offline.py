"""fsck, export and a read-only node work on a node's drives, and change nothing on them."""

import json
import shutil

import pytest
from drives import destroy, with_drives
from meta_copies import assert_has, drive_flags, holders, lose_data, put_objects, start_filled
from node import KIB, talus
from tamper import fingerprint, flip


@pytest.fixture
def stopped(new_node, rng):
    node = with_drives(new_node(), 6)
    node.objects = start_filled(node, rng) | put_objects(node.wire, rng, 6, size=200 * KIB)
    node.stop()
    return node


def run(node, command, *flags, status):
    before = [fingerprint(drive) for drive in node.drives]
    result = talus(command, "--data", node.folder, "--json", *flags)
    assert result.returncode == status, result.stdout + result.stderr
    assert [fingerprint(drive) for drive in node.drives] == before
    return json.loads(result.stdout)


def problems(node, *flags):
    report = run(node, "fsck", *flags, status=3)
    assert report["checked_versions"] == len(node.objects)
    assert report["damaged_chunks"] == 0
    return [(problem["kind"], problem["detail"]) for problem in report["problems"]]


def assert_exports(node, out, *flags):
    run(node, "export", "--to", out, *flags, status=0)
    assert {f"/data/{path.name}": path.read_bytes() for path in out.glob("data/*")} == node.objects


def test_fsck_finds_a_sound_node_clean(stopped):
    assert run(stopped, "fsck", status=0)["checked_bytes"] >= 6 * 200 * KIB


def test_fsck_rebuilds_the_index_from_the_drives(stopped):
    shutil.rmtree(stopped.folder / "index")
    result = talus("fsck", "--data", stopped.folder, "--repair")
    assert result.returncode == 0, result.stdout + result.stderr
    assert_has(stopped.start(), stopped.objects)


def test_all_work_with_two_drives_missing(stopped, tmp_path):
    lost = stopped.drives[:2]
    for drive in lost:
        destroy(drive)
    found = [(kind, detail.split(":")[0]) for kind, detail in problems(stopped)]
    assert found == [("drive", f"drive {drive} is missing") for drive in lost]
    assert_exports(stopped, tmp_path / "out")

    before = [fingerprint(drive) for drive in stopped.drives]
    stopped.flags = ["--read-only"]
    assert_has(stopped.start(), stopped.objects)
    stopped.stop()
    assert [fingerprint(drive) for drive in stopped.drives] == before


@pytest.mark.parametrize("name", ["state", "identity", "*1.segment"])
def test_fsck_names_a_damaged_copy(stopped, name):
    path = next(holders(stopped)[1].glob(f"meta-copy/{name}"))
    flip(path, 20)
    ((kind, detail),) = problems(stopped)
    assert kind == "drive" and f"{path} is damaged" in detail


def test_fsck_and_export_work_without_the_data_folder(stopped, tmp_path):
    lose_data(stopped)
    destroy(holders(stopped)[0])
    folder, drive = problems(stopped, *drive_flags(stopped))
    assert "the data folder is empty" in folder[1] and "is missing" in drive[1]
    assert_exports(stopped, tmp_path / "out", *drive_flags(stopped))
    assert not stopped.folder.exists()


def test_an_old_copy_of_the_folder_is_named_by_fsck_and_not_recovered(stopped, tmp_path):
    shutil.copytree(stopped.folder, tmp_path / "old")
    stopped.start().stop()
    lose_data(stopped)
    (tmp_path / "old").rename(stopped.folder)
    ((kind, detail),) = problems(stopped)
    assert kind == "log" and "an old copy" in detail
    result = talus("recover", "lead", "--data", stopped.folder)
    assert result.returncode == 1 and "an old copy" in result.stderr
