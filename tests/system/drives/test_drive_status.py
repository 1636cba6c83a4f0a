"""What the status and the metrics say of protection, of drives, and of where their space goes."""

import errno
import json
import subprocess
from collections import Counter

import pytest
from drives import begin_drain, destroy, disk_bytes, plug, unplug, with_drives
from faulty import FaultyDisk
from node import KIB, MIB, wait_until
from shards import rot, shards_on
from stacking import LABEL_SIZE


def survived(node):
    protection = node.status()["protection"]
    return protection["drive_failures_survived"], protection["node_failures_survived"]


def await_survived(node, drives, nodes=0):
    wait_until(lambda: survived(node) == (drives, nodes), f"it survives {drives} and {nodes}")


def troubles(node):
    return {row["path"]: row["state"] for row in node.status()["drives_not_in_order"]}


def await_opening(node, sentence):
    """The page opens with the verdict, which has the figures of the summary."""
    wait_until(lambda: node.status()["summary"] == sentence, sentence)
    figures = sentence.removeprefix("The store ").removesuffix(".").removesuffix(", as asked")
    opening = f"The store is serving, and {figures}."
    wait_until(lambda: node.admin("status").stdout.splitlines()[0] == opening, opening)


def fill_both_tiers(node, rng):
    objects = node.fill(rng, 4, 256 * KIB)
    node.admin_json("repack", "run")
    return objects | node.fill(rng, 4, 64 * KIB)


def test_a_node_without_drives_survives_none_and_does_not_nag(new_node):
    node = new_node().start()
    opening = node.admin("status").stdout.splitlines()[0]
    assert opening.endswith("serving, and survives 0 drive failures, since it is on one drive.")
    status = json.loads(node.admin("status", "--json").stdout)
    assert status["summary"] == "The store is on one drive, so it survives 0 drive failures."
    assert status["verdict"] == {"serving": True, "tone": "good", "text": opening}
    assert (status["warnings"], status["drives_not_in_order"]) == ([], [])
    assert (survived(node), status["protection"]["limited_by"]) == ((0, 0), None)
    assert node.metrics()['talus_failures_promised{kind="drive"}'] == 0


def test_the_figure_falls_with_each_drive_and_rises_when_they_return(cluster, rng):
    node = with_drives(cluster.new_node(), 6).start()
    fill_both_tiers(node, rng)
    await_opening(node, "The store survives 2 more drive failures, as asked.")
    assert "lie on one file system" in node.admin("status").stdout

    for count, drive in enumerate(node.drives[:2], 1):
        unplug(drive)
        wait_until(lambda: troubles(node).get(str(drive)) == "missing", "it is missing")
        assert survived(node) == (2 - count, 0)
    metrics = node.metrics()
    assert metrics['talus_failures_survived{kind="drive"}'] == 0
    assert metrics['talus_failures_promised{kind="drive"}'] == 2
    assert metrics[f'talus_drive_state{{drive="{node.drives[0]}",state="missing"}}'] == 1
    wait_until(lambda: node.metric("talus_unprotected_extents"), "the census has seen it")

    unplug(node.drives[2])
    wait_until(lambda: node.metric("talus_unreadable_extents"), "an extent cannot be read")
    assert node.status()["summary"].startswith("Some data may be unreadable now.")
    for drive in node.drives[:3]:
        plug(drive)
    await_survived(node, 2)
    assert troubles(node) == {}


def test_the_figure_is_whole_again_once_a_lost_drive_is_healed(cluster, rng):
    node = with_drives(cluster.new_node("--heal-after=1s"), 6).start()
    objects = fill_both_tiers(node, rng)
    destroy(node.drives[0])
    wait_until(lambda: troubles(node) == {str(node.drives[0]): "out"}, "it is out")
    await_survived(node, 2)
    wait_until(lambda: not any(node.status()["healing"].values()), "nothing is left to heal")
    destroy(node.drives[1])
    destroy(node.drives[2])
    node.assert_serves(objects)


def test_three_nodes_of_two_drives(cluster, rng):
    first, second, third = (with_drives(cluster.new_node(), 2).start() for _ in range(3))
    fill_both_tiers(first, rng)
    whole = "The store survives 2 more drive failures, or 1 node failure, as asked."
    await_opening(first, whole)

    unplug(second.drives[0])
    wait_until(lambda: troubles(first) == {str(second.drives[0]): "missing"}, "another node knows")
    await_survived(first, 1, 0)
    plug(second.drives[0])
    await_survived(first, 2, 1)

    cluster.kill(third)
    status = first.status()
    assert survived(first) == (0, 0)
    assert status["summary"].endswith("It stops serving if another voting node fails.")
    rows = [(row["node"], row["state"]) for row in status["drives_not_in_order"]]
    assert rows == [(third.id, "down")] * 2
    third.start()
    for node in cluster.nodes:
        await_opening(node, whole)


@pytest.mark.parametrize("flag", ["--zone=a", "--parity=1"])
def test_options_that_wait_for_the_format_are_named(cluster, flag):
    holder = cluster.add("--hold-format")
    assert holder.status()["warnings"] == []
    cluster.add(flag)
    (warning,) = wait_until(lambda: holder.status()["warnings"], "the other node knows")
    assert "--zone or --parity" in warning and "--hold-format" in warning


def settled_parts(node):
    def agrees():
        disk = node.status()["disk"]
        assert sum(disk["parts"].values()) == disk["total_bytes"]
        return disk["total_bytes"] == disk_bytes(node.folder, *node.drives) and disk["parts"]

    return wait_until(agrees, "the total is what du says")


def test_redundancy_has_its_own_part_of_the_disk(cluster, rng):
    node = with_drives(cluster.new_node(), 6).start()
    node.fill(rng, 4, MIB)
    parts = settled_parts(node)
    assert parts["live_bytes"] == pytest.approx(4 * MIB, rel=0.02)
    assert parts["redundancy_bytes"] == pytest.approx(8 * MIB, rel=0.02)
    assert parts["metadata_copies_bytes"] > 0

    node.admin_json("repack", "run")
    parts = settled_parts(node)
    assert parts["live_bytes"] == pytest.approx(4 * MIB, rel=0.02)
    assert parts["redundancy_bytes"] == pytest.approx(2 * MIB, rel=0.15)
    assert parts["dead_in_extents_bytes"] + parts["dead_in_packs_bytes"] < 0.6 * MIB
    assert parts["other_bytes"] < 256 * KIB
    first = node.admin_json("drive", "list")["drives"][0]
    assert node.status()["drives_size_bytes"] == first["size_bytes"]


def test_a_folder_of_somebody_else_s_on_a_drive_is_not_walked(cluster):
    node = with_drives(cluster.new_node(), 2)
    photos = node.drives[0] / "photos"
    photos.mkdir(parents=True)
    (photos / "large").write_bytes(bytes(MIB))
    assert node.start().status()["disk"]["parts"]["other_bytes"] < MIB


def test_any_path_makes_a_valid_label(new_node, tmp_path):
    node = new_node(f'--drive={tmp_path}/a"b\\c\nd').start()
    text = node.metrics_text()
    assert f'talus_drive_errors_total{{drive="{tmp_path}/a\\"b\\\\c\\nd"}} 0' in text
    check = subprocess.run(["promtool", "check", "metrics"], input=text, text=True)
    assert check.returncode == 0


def test_a_write_that_a_node_misses_lowers_the_figure_at_once(cluster, rng, tmp_path):
    disk = FaultyDisk(tmp_path)
    first, second = cluster.grow(2)
    third = cluster.new_node()
    third.env |= disk.env
    third.start()
    first.fill(rng, 1, 8 * KIB)
    cluster.await_copies(3)
    await_survived(first, 2, 1)

    disk.fail("write", errno.ENOSPC, ".pack")
    first.put("/data/missed", rng.randbytes(8 * KIB))
    assert survived(first) == (1, 1)
    assert first.status()["protection"]["limited_by"] == "packs"
    await_survived(second, 1, 1)
    disk.heal()
    for node in cluster.nodes:
        await_survived(node, 2, 1)


def test_writes_without_a_node_that_is_down_take_it_off_only_once(cluster, rng):
    first, _, third = cluster.grow(3)
    await_survived(first, 2, 1)
    cluster.kill(third)
    await_survived(first, 1, 1)
    first.fill(rng, 1, 8 * KIB)
    assert survived(first) == (1, 1)


def test_a_node_that_has_yet_to_fetch_its_share_is_no_copy(cluster, rng):
    first = cluster.add()
    first.fill(rng, 1, 32 * MIB)
    joiner = cluster.new_node("--repair-rate", "1MiB").launch().await_listening()

    def is_fetching():
        rows = [row for row in first.roster().values() if row["id"] != first.id]
        return rows and rows[0]["role"] == "voter" and rows[0]["under_replicated_chunks"]

    wait_until(is_fetching, "the joiner is fetching")
    wait_until(lambda: survived(first)[0] is not None, "the figure is known")
    assert survived(first) == (0, 0)
    joiner.kill()
    joiner.flags += ["--repair-rate", "1GiB"]
    joiner.start()
    await_survived(first, 1, 1)


def test_a_damaged_shard_lowers_the_figure_while_repair_is_busy(cluster, rng):
    node = with_drives(cluster.new_node("--repair-rate", "1MiB"), 11).start()
    node.wire.ok("PUT", "/data")
    node.wire.ok("PUT", "/data/key", rng.randbytes(64 * MIB))
    node.admin_json("repack", "run")
    shards = shards_on(node.drives)
    ((drained, _),) = Counter(shard.drive for shard in shards).most_common(1)
    rotten = next(shard for shard in shards if shard.drive != drained)
    begin_drain(node, drained)
    wait_until(lambda: node.metrics()["talus_repair_fetched_bytes_total"], "a shard has moved")
    await_survived(node, 2)
    intact = rotten.path.read_bytes()[LABEL_SIZE:]
    rot(rotten, 0)
    node.admin("scrub", "run")
    assert f"{rotten.path} is damaged" in node.log
    assert survived(node) == (1, 0) or rotten.path.read_bytes()[LABEL_SIZE:] == intact
