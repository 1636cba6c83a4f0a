"""A start, a join or a restore that was cut short, and a store that is then put in its place."""

import errno
import os
import re
import shutil
import socket
import subprocess

import pytest
from node import BUILD, ROOT_KEYS, refusal, talus
from tamper import fingerprint

STORES = ["meta", "raft", "packs", "index"]


def copy_in(source, target):
    subprocess.run(["cp", "-au", f"{source}/.", target], check=True)


def leave_identity(folder, state):
    """As 0.1.0 does before it opens its ports."""
    folder.mkdir(exist_ok=True)
    ids = f"node-id={7:016x}\ncluster-id={0:016x}\nlineage={0:016x}"
    (folder / "identity").write_text(f"[talus]\nformat=1\n{ids}\nstate={state}\n")


def test_a_store_can_be_copied_over_a_start_that_found_its_port_in_use(new_node):
    real = new_node(env={}).start()
    keys = (real.folder / "root-keys").read_text()
    real.stop()
    target = new_node(env={})
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert "in use" in refusal(target.folder, "--listen", address, env={})
    assert list(target.folder.iterdir()) == []
    copy_in(real.folder, target.folder)
    target.start()
    assert (target.folder / "root-keys").read_text() == keys
    assert (target.folder / "identity").read_text() == (real.folder / "identity").read_text()


@pytest.mark.parametrize("state", ["creating", "rejoining"])
def test_a_store_beside_an_unfinished_identity_is_left_alone(used, new_node, state):
    target = new_node()
    leave_identity(target.folder, state)
    copy_in(used.folder, target.folder)
    before = fingerprint(target.folder)
    assert "Nothing is deleted" in refusal(target.folder)
    assert fingerprint(target.folder) == before
    shutil.copy(used.folder / "identity", target.folder)
    assert target.start().wire.read("/data/key") == used.data


@pytest.mark.parametrize("name", STORES)
def test_any_one_part_of_a_store_is_left_alone(used, new_node, name):
    used.start().stop()
    target = new_node()
    leave_identity(target.folder, "creating")
    shutil.copytree(used.folder / name, target.folder / name)
    before = fingerprint(target.folder)
    assert f"{name}/" in refusal(target.folder)
    assert fingerprint(target.folder) == before


def test_a_served_store_whose_identity_says_creating_is_left_alone(used):
    identity = used.folder / "identity"
    identity.write_text(identity.read_text().replace("ready", "creating"))
    before = fingerprint(used.folder)
    assert "Nothing is deleted" in refusal(used.folder)
    assert fingerprint(used.folder) == before


def test_a_store_that_is_copied_over_an_unused_one_is_left_alone(used, new_node):
    target = new_node().start()
    target.stop()
    copy_in(used.folder, target.folder)
    before = {path: name for path, (_, name) in fingerprint(target.folder).items()}
    assert "as if another was copied over it" in refusal(target.folder)
    assert {path: name for path, (_, name) in fingerprint(target.folder).items()} == before


@pytest.mark.plain
@pytest.mark.parametrize("part", ["/meta/", "/raft/", "/packs/", "/index/"])
def test_a_first_start_that_was_cut_short_starts_again(new_node, tmp_path, part):
    node = new_node()
    rule = tmp_path / "fault"
    rule.write_text(f"write {errno.EIO} {part}")
    faults = {"LD_PRELOAD": str(BUILD / "faults.so"), "FAULTS_FILE": str(rule)}
    faults |= {"ASAN_OPTIONS": "verify_asan_link_order=0"}
    refusal(node.folder, env=ROOT_KEYS | faults)
    assert "state=creating" in (node.folder / "identity").read_text()
    assert node.start().wire.call("PUT", "/data").status == 200


def test_parts_that_are_links_to_empty_folders_are_used_and_kept(new_node, tmp_path):
    node = new_node()
    node.folder.mkdir()
    for name in STORES:
        (tmp_path / name / "lost+found").mkdir(parents=True)
        (node.folder / name).symlink_to(tmp_path / name)
    node.start().wire.ok("PUT", "/data")
    for name in STORES:
        assert (node.folder / name).is_symlink()
        assert len(os.listdir(tmp_path / name)) > 1


@pytest.mark.parametrize("way", ["copied", "mounted"])
def test_a_repeated_restore_spares_a_store_that_has_come_since(used, new_node, tmp_path, way):
    backups = tmp_path / "backups"
    assert used.start().admin("backup", "--to", backups).returncode == 0
    used.stop()
    target = new_node()
    restore = ["restore", "--from", backups, "--data", target.folder]
    (backups / "packs").rename(backups / "away")
    assert talus(*restore).returncode == 1
    (backups / "away").rename(backups / "packs")
    if way == "copied":
        copy_in(used.folder, target.folder)
    else:
        shutil.rmtree(target.folder / "meta")
        shutil.copytree(used.folder / "meta", target.folder / "meta")
    before = fingerprint(target.folder)
    assert re.search("still 'restoring'.*Nothing is deleted", talus(*restore).stderr)
    assert fingerprint(target.folder) == before


def test_following_keeps_the_witness_of_another_nodes_packs(used, new_node):
    other = new_node().start()
    other.stop()
    shutil.rmtree(other.folder / "packs")
    shutil.copytree(used.folder / "packs", other.folder / "packs")
    before = fingerprint(other.folder)
    assert "another node's" in talus("recover", "follow", "--data", other.folder).stderr
    assert fingerprint(other.folder) == before
