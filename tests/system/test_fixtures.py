"""What earlier builds have stored must open whole."""

import subprocess

import pytest
import sample
from node import ROOT, talus
from sealing import WITH_MASTER_KEY

FIXTURES = sorted((ROOT / "tests" / "fixtures").glob("format-*.tar.xz"))


@pytest.fixture(params=FIXTURES, ids=lambda path: path.name)
def old_folders(request, tmp_path):
    subprocess.run(["tar", "-xf", request.param, "-C", tmp_path], check=True)
    return tmp_path


def test_the_present_format_has_a_fixture(used):
    number = (used.folder / "identity").read_text().split("format=")[1].split()[0]
    assert f"format-{number}.tar.xz" in [path.name for path in FIXTURES]


def test_an_old_data_folder_is_whole(old_folders, new_node):
    node = new_node(*sample.FLAGS, "--gc-grace", "0", "--orphan-grace", "0", env=WITH_MASTER_KEY)
    (old_folders / "data").rename(node.folder)
    assert talus("fsck", "--data", node.folder).returncode == 0
    assert node.start().admin("gc", "run").returncode == 0
    sample.check(node)


def test_an_old_backup_is_whole(old_folders, new_node):
    node = new_node(*sample.FLAGS, env=WITH_MASTER_KEY)
    assert (
        talus("restore", "--from", old_folders / "backups", "--data", node.folder).returncode == 0
    )
    sample.check(node.start())
