"""`talus admin drive`: listing, adding, replacing and draining drives while a node serves."""

import json
import subprocess
from contextlib import contextmanager

from drives import destroy, drive_paths, files_on, plug, unplug, with_drives
from node import BUILD, KIB, ROOT_KEYS, clean_environment, wait_until


def listed(node):
    return json.loads(node.admin_wire.ok("GET", "/admin/drives").body)["drives"]


def row_of(node, drive):
    return next(row for row in listed(node) if row["path"] == str(drive))


def await_state(node, drive, state):
    wait_until(lambda: row_of(node, drive)["state"] == state, f"{drive} is {state}")


def await_healed(node):
    def is_healed():
        status = node.status()
        return status["protection"]["drive_failures_survived"] == 2 and status["summary"]

    assert wait_until(is_healed, "it survives two drives").endswith("as asked.")


def refusal(node, *arguments):
    result = node.admin("drive", *arguments)
    assert result.returncode == 1, result.stdout
    return result.stderr


def filled(cluster, rng, drives):
    """The objects lie in extents and in packs."""
    node = with_drives(cluster.new_node(), drives).start()
    objects = node.fill(rng, 4, 256 * KIB)
    node.admin_json("repack", "run")
    return node, objects | node.fill(rng, 4, 64 * KIB)


@contextmanager
def removal(node, drive):
    env = clean_environment() | ROOT_KEYS | {"TALUS_ADMIN_URL": f"http://{node.admin_address}"}
    command = [BUILD / "talus", "admin", "drive", "remove", drive]
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_node_without_drives_lists_its_data_folder(node):
    (row,) = json.loads(node.admin("drive", "list", "--json").stdout)["drives"]
    assert (row["path"], row["state"], row["errors"]) == (str(node.folder), "ok", 0)
    assert row["size_bytes"] > row["free_bytes"] > 0


def test_the_list_has_the_drives_of_every_node(cluster):
    first = with_drives(cluster.new_node("--zone=a"), 2).start()
    second = with_drives(cluster.new_node("--zone=b"), 2).start()
    third = cluster.add("--zone=c")
    want = [(first.id, "a", str(drive), "ok") for drive in first.drives]
    want += [(second.id, "b", str(drive), "ok") for drive in second.drives]
    want += [(third.id, "c", str(third.folder), "ok")]

    def rows():
        return [(row["node"], row["zone"], row["path"], row["state"]) for row in listed(first)]

    wait_until(lambda: rows() == want, "all drives are listed")
    assert str(second.drives[1]) in first.admin("drive", "list").stdout
    cluster.kill(second)
    assert rows() == want[:2] + [(second.id, "b", None, "down")] * 2 + want[4:]
    assert listed(first)[2]["size_bytes"] > 0


def test_a_seventh_drive_takes_its_share(cluster, rng):
    node, objects = filled(cluster, rng, 6)
    (seventh,) = drive_paths(node, 7, 6)
    answer = node.admin_json("drive", "add", f"{seventh}/")
    assert (answer["path"], answer["state"]) == (str(seventh), "ok")
    wait_until(lambda: files_on([seventh], "extent"), "it has a shard")
    wait_until(lambda: row_of(node, seventh)["held_bytes"], "the list says so")
    node.assert_serves(objects)
    node.restart()
    assert row_of(node, seventh)["id"] == answer["id"]


def test_a_lost_drive_is_replaced(cluster, rng):
    node, objects = filled(cluster, rng, 6)
    lost = node.drives[0]
    assert "still holds a drive" in refusal(node, "replace", lost)
    destroy(lost)
    await_state(node, lost, "missing")
    old = row_of(node, lost)
    assert old["cause"] and old["away_seconds"] is not None
    assert "drive replace" in refusal(node, "add", lost)
    assert node.admin_json("drive", "replace", lost)["id"] != old["id"]
    await_healed(node)
    destroy(node.drives[1])
    destroy(node.drives[2])
    node.assert_serves(objects)


def test_a_drive_is_drained(cluster, rng):
    node, objects = filled(cluster, rng, 6)
    drained = node.drives[0]
    answer = node.admin_json("drive", "remove", drained)
    assert (answer["path"], answer["state"]) == (str(drained), "removed")
    assert [row["path"] for row in listed(node)] == [str(drive) for drive in node.drives[1:]]
    await_healed(node)
    for drive in node.drives[:3]:
        destroy(drive)
    node.assert_serves(objects)


def test_a_drain_says_why_it_waits_and_outlasts_its_command(cluster, rng):
    node, objects = filled(cluster, rng, 4)
    drained, away = node.drives[:2]
    unplug(away)
    await_state(node, away, "missing")
    with removal(node, drained) as command:
        assert "other drives are away" in command.stderr.readline()
        node.admin_json("drive", "add", drained)
        assert command.wait(90) == 1 and "added again" in command.stderr.read()
    with removal(node, drained):
        await_state(node, drained, "draining")
    plug(away)
    wait_until(lambda: len(listed(node)) == 3, "the drive has left")
    node.assert_serves(objects)


def test_a_drain_waits_for_room(cluster, rng):
    node, objects = filled(cluster, rng, 4)
    node.restart("--disk-reserve=100TiB")
    assert {row["state"] for row in listed(node)} == {"full"}
    with removal(node, node.drives[0]) as command:
        assert "other drives are full" in command.stderr.readline()
    node.restart("--disk-reserve=16MiB")
    wait_until(lambda: len(listed(node)) == 3, "the drive has left")
    node.assert_serves(objects)


def test_bad_paths_are_refused(new_node, tmp_path):
    node = with_drives(new_node(), 1).start()
    other = with_drives(new_node(), 1).start()
    (tmp_path / "file").write_text("")
    for verb in ["add", "replace", "remove"]:
        assert "whole path" in refusal(node, verb, "disk")
        assert "is the data folder" in refusal(node, verb, f"{node.folder}/packs/../")
    assert "comma" in refusal(node, "add", tmp_path / "a,b")
    assert "Cannot use" in refusal(node, "add", tmp_path / "file")
    assert "another node" in refusal(node, "add", other.drives[0])
    assert "no drive at" in refusal(node, "replace", tmp_path / "unknown")
    assert "no drive at" in refusal(node, "remove", tmp_path / "unknown")
    assert "no other drive" in refusal(node, "remove", node.drives[0])
    assert node.admin("drive", "add").returncode == 2
    assert [(row["path"], row["state"]) for row in listed(node)] == [(str(node.drives[0]), "ok")]


def test_drives_wait_and_stay_as_they_are_at_format_1(cluster, tmp_path):
    cluster.add("--hold-format")
    node = with_drives(cluster.new_node(), 1).start()
    assert [row["state"] for row in listed(node)] == ["ok", "ok", "waiting"]
    assert "--hold-format" in node.status()["warnings"][0]
    for verb in ["add", "replace", "remove"]:
        assert "--hold-format" in refusal(node, verb, tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_a_read_only_node_only_lists(new_node):
    node = with_drives(new_node(), 2).start()
    node.restart("--read-only")
    assert len(listed(node)) == 2
    assert node.status()["protection"]["drive_failures_survived"] is None
    for verb in ["add", "replace", "remove"]:
        result = node.admin("drive", verb, node.drives[0], "--json")
        assert result.returncode == 1 and "read" in json.loads(result.stdout)["message"]
