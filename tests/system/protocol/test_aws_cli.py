import filecmp
import os
import subprocess
from pathlib import Path

import pytest
from node import ACCESS_KEY, IS_SANITIZED, MIB, SECRET_KEY, clean_environment

HEAP_LIMIT = 128 * MIB
TREE = Path(os.environ.get("TEST_TREE", "/usr/include/linux"))
pytestmark = pytest.mark.measures_memory


class Cli:
    def __init__(self, node):
        self.node = node
        self.peak_heap = 0

    def __call__(self, *arguments):
        env = clean_environment() | {
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "AWS_DEFAULT_REGION": "eu-central-1",
            "AWS_MAX_ATTEMPTS": "1",
        }
        command = ["aws", "--endpoint-url", self.node.url, "s3", *arguments]
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
            while True:
                self.peak_heap = max(self.peak_heap, self.node.heap_bytes())
                try:
                    output, _ = process.communicate(timeout=0.05)
                    break
                except subprocess.TimeoutExpired:
                    continue
        assert process.returncode == 0
        return output


@pytest.fixture
def aws(new_node):
    cli = Cli(new_node().start())
    cli("mb", "s3://data")
    yield cli
    print(f"peak heap: {cli.peak_heap / MIB:.0f} MiB")
    # The sanitizers' own memory would be counted.
    assert IS_SANITIZED or cli.peak_heap < HEAP_LIMIT


def regular_files(root):
    found = (Path(folder, name) for folder, _, names in os.walk(root) for name in names)
    return sorted(str(path.relative_to(root)) for path in found if not path.is_symlink())


@pytest.mark.current
@pytest.mark.timeout(600)
def test_a_real_tree_is_synced_up_and_down(aws, tmp_path):
    tree, copy = TREE, tmp_path / "copy"
    aws("sync", "--quiet", "--no-follow-symlinks", tree, "s3://data/include")
    assert aws("sync", "--dryrun", "--no-follow-symlinks", tree, "s3://data/include") == ""
    aws("sync", "--quiet", "s3://data/include", copy)
    names = regular_files(tree)
    assert regular_files(copy) == names
    assert filecmp.cmpfiles(tree, copy, names, shallow=False)[0] == names


@pytest.mark.timeout(600)
def test_a_gibibyte_goes_up_is_moved_and_comes_down(aws, tmp_path, rng):
    original, copy = tmp_path / "original", tmp_path / "copy"
    with open(original, "wb") as file:
        for _ in range(1024):
            file.write(rng.randbytes(MIB))
    aws("cp", "--quiet", original, "s3://data/first")
    aws("mv", "--quiet", "s3://data/first", "s3://data/second")
    aws("cp", "--quiet", "s3://data/second", copy)
    assert filecmp.cmp(original, copy, shallow=False)
    aws("rb", "--force", "s3://data")
    assert aws("ls") == ""
