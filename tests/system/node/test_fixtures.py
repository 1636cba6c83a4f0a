"""What earlier builds have stored must open whole."""

import subprocess

import pytest
import sample
from node import ROOT, talus
from releases import FORMATS
from sealing import WITH_MASTER_KEY

FIXTURES = sorted((ROOT / "tests" / "fixtures").glob("format-*.tar.xz"))


@pytest.fixture(params=FIXTURES, ids=lambda path: path.name)
def old_folders(request, tmp_path):
    subprocess.run(["tar", "-xf", request.param, "-C", tmp_path], check=True)
    return tmp_path


def test_every_released_format_has_a_fixture():
    assert [path.name for path in FIXTURES] == [f"format-{number}.tar.xz" for number in FORMATS]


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
