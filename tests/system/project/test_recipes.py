"""The commands of the README and of the recovery page, run as they are written."""

import re
import shutil

import pytest
from node import ACCESS_KEY, KIB, ROOT, ROOT_KEYS, SECRET_KEY, run_script, talus
from tamper import Rows, flip, rot

RECOVERY = (ROOT / "docs" / "recovery.md").read_text()
README = (ROOT / "README.md").read_text()
SECTIONS = {
    section.split("\n")[0]: re.findall(r"^ *```sh\n(.*?)```", section, re.S | re.M)
    for section in RECOVERY.split("\n## ")[1:]
}
TRIED = set()


def recipe(heading):
    TRIED.add(heading)
    return pytest.mark.parametrize("steps", [heading], indirect=True)


class Steps:
    """The blocks of one section. Each must be run, in order."""

    def __init__(self, blocks, folder):
        self.blocks = list(blocks)
        self.folder = folder

    def run(self, node, status=0, again=False, **variables):
        if not again:
            self.last = self.blocks.pop(0)
        env = ROOT_KEYS | {"DATA": node.folder, "BACKUPS": self.folder / "backups"} | variables
        env |= {"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY}
        if node.is_running():
            env |= {"TALUS_ADMIN_URL": node.admin_address, "AWS_ENDPOINT_URL": node.url}
        result = run_script(self.last, self.folder, env | {"AWS_DEFAULT_REGION": "us-east-1"})
        assert result.returncode == status, result.stdout + result.stderr
        return " ".join(result.stdout.split())


@pytest.fixture
def steps(request, tmp_path):
    made = Steps(SECTIONS[request.param], tmp_path)
    yield made
    assert made.blocks == []


def test_every_recipe_is_tried():
    assert {heading for heading, blocks in SECTIONS.items() if blocks} == TRIED


@recipe("Is my data whole?")
def test_checking(steps, used):
    assert "damaged objects 0" in steps.run(used.start())
    used.stop()
    assert "clean yes" in steps.run(used)


@recipe("Back up and restore")
def test_backing_up(steps, used, new_node):
    assert "missing 0 B" in steps.run(used.start())
    target = new_node()
    assert "objects 1" in steps.run(target)
    assert target.start().wire.read("/data/key") == used.data


@recipe("Get the files out")
def test_exporting(steps, used, tmp_path):
    steps.run(used, OUT=tmp_path / "out")
    assert (tmp_path / "out" / "data" / "key").read_bytes() == used.data


@recipe("The majority is lost")
def test_recovering(steps, cluster, rng):
    lost, second, first = cluster.grow(3)
    objects = lost.fill(rng, 3, 3 * KIB)
    cluster.await_copies(9)
    for node in [lost, second, first]:
        node.kill()
    assert "last index" in steps.run(first)
    steps.run(first)
    first.start()
    steps.run(second)
    second.flags += ["--join", first.peer_address]
    assert "damaged objects 0" in steps.run(second.start())
    second.assert_serves(objects)


@recipe("The disk is full")
def test_making_room(steps, used):
    used.start().wire.create_upload("/data/forgotten")
    used.restart("--disk-reserve", "900TiB")
    assert used.wire.call("PUT", "/data/more", used.data).status == 507
    assert "current objects 1.0 MiB" in steps.run(used)
    assert "forgotten" in steps.run(used, BUCKET="data")
    steps.run(used, BUCKET="data")
    used.restart("--gc-grace", "0")
    steps.run(used)
    assert used.pack_bytes() == 0


@recipe("A damaged chunk")
def test_healing(steps, used, tmp_path):
    rot(used.folder, used.data)
    assert used.start().wire.call("GET", "/data/key").status == 500
    assert "data key" in steps.run(used, status=3)
    (tmp_path / "file").write_bytes(used.data)
    steps.run(used, FILE=tmp_path / "file", BUCKET="data", KEY="any")
    assert used.wire.read("/data/key") == used.data


@recipe("Rebuild the index by hand")
def test_rebuilding(steps, used):
    flip(next((used.folder / "index").glob("MANIFEST-*")), 20)
    assert talus("fsck", "--data", used.folder).returncode == 3
    steps.run(used)
    assert used.start().wire.read("/data/key") == used.data


@recipe("Damaged metadata")
def test_rescuing(steps, used, new_node):
    Rows(used.folder).delete(b"!s3|chunkref-rc|")
    shutil.rmtree(used.folder / "raft")
    used.flags += ["--read-only"]
    target = new_node()
    assert "clean yes" in steps.run(used.start(), NEW_DATA=target.folder)
    assert target.start().wire.read("/data/key") == used.data


@pytest.mark.plain
def test_the_readme(new_node, tmp_path):
    """The other suites run its last two commands."""
    start, *others = re.findall(r"```sh\n(.*?)\n```", README, re.S)
    assert others == ["make test", "make deb"]
    (session,) = re.findall(r"```console\n(.*?)```", README, re.S)
    node = new_node(env={})
    node.program = [ROOT / start]
    setup = node.start().await_log(r"(?s)# Talus is ready.* s3 ls\n")[0]
    lines = session.splitlines()
    commands = [line.removeprefix("$ ") for line in lines if line.startswith("$ ")]
    result = run_script("\n".join([setup, *commands]), ROOT, {})
    assert result.stdout.splitlines() == [line for line in lines if not line.startswith("$ ")]
    for command in re.findall(r"`(build/talus [^`]*)`", README):
        assert run_script(setup + command, ROOT, {}).returncode == 0, command
