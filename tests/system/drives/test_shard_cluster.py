"""Shards over the drives of several nodes."""

import itertools
from collections import Counter

import pytest
from drives import begin_drain, destroy, disk_bytes, files_on, plug, unplug, with_drives
from node import KIB, MIB, empty_folder, wait_until
from releases import Release
from shards import HEALS_SOON, QUICK, await_layout, by_extent, mixed_objects, rot, shards_on
from stacking import LABEL_SIZE, repack

LAST_ORPHAN_SCAN = 'talus_gc_last_success_timestamp_seconds{pass="orphan"}'


def grow(cluster, count, drive_count, *flags):
    flags = [*QUICK, *flags]
    nodes = [with_drives(cluster.new_node(*flags), drive_count).start() for _ in range(count)]
    return nodes, [drive for node in nodes for drive in node.drives]


def store(node, objects):
    node.make_bucket()
    for path, data in objects.items():
        node.put(path, data)
    return objects


def settle(nodes, drives, data, parity):
    repack(nodes[0])
    wait_until(lambda: not files_on(drives, "pack"), "the packs are gone")
    await_layout(nodes, drives, data, parity)


def await_repair(nodes):
    def is_over():
        return not any(node.metric("talus_repair_pending") for node in nodes)

    wait_until(is_over, "repair is over")


def test_three_nodes_of_two_drives_survive_any_node_or_any_two_drives(cluster, rng):
    nodes, drives = grow(cluster, 3, 2)
    objects = store(nodes[0], mixed_objects(rng, 32 * MIB)) | nodes[1].fill(rng, 300, 24 * KIB)
    settle(nodes, drives, 4, 2)
    assert disk_bytes(*drives) / sum(map(len, objects.values())) <= 1.65
    sample = {path: data for path, data in objects.items() if "large" in path or "small" in path}
    for node in nodes:
        cluster.kill(node)
        cluster.running()[0].assert_serves(sample)
        node.start()
    del sample["/data/large"]
    for number, pair in enumerate(itertools.combinations(drives[:4], 2)):
        for drive in pair:
            unplug(drive)
        nodes[number % 3].assert_serves(sample)
        for drive in pair:
            plug(drive)
        await_layout(nodes, drives, 4, 2)


def test_writes_go_on_without_a_node_and_widen_when_it_is_back(cluster, rng):
    nodes, drives = grow(cluster, 3, 2)
    cluster.kill(nodes[2])
    objects = store(nodes[0], mixed_objects(rng))
    wait_until(lambda: not files_on(drives[:4], "pack"), "they are repacked")
    assert {shard.geometry for shard in shards_on(drives)} == {(2, 2)}
    nodes[2].start()
    await_layout(nodes, drives, 4, 2)
    cluster.kill(nodes[0])
    nodes[2].assert_serves(objects)


def test_no_node_gets_more_shards_than_its_loss_allows(cluster, rng):
    nodes = [with_drives(cluster.new_node(*QUICK), count).start() for count in (6, 2, 1)]
    drives = [drive for node in nodes for drive in node.drives]
    objects = store(nodes[0], mixed_objects(rng))
    settle(nodes, drives, 3, 2)
    for shards in by_extent(drives).values():
        assert sum(shard.drive in nodes[0].drives for shard in shards) == 2
    cluster.kill(nodes[0])
    nodes[1].assert_serves(objects)


def test_rot_that_another_node_reads_is_mended_where_it_lies(cluster, rng):
    nodes, drives = grow(cluster, 3, 2)
    objects = store(nodes[0], {"/data/key": rng.randbytes(2 * MIB)})
    settle(nodes, drives, 4, 2)
    shard = next(shard for shard in shards_on(drives) if shard.index == 1)
    before = shard.path.read_bytes()[LABEL_SIZE:]
    rot(shard, shard.size // 2)
    next(node for node in nodes if shard.drive not in node.drives).assert_serves(objects)
    wait_until(lambda: shard.path.read_bytes()[LABEL_SIZE:] == before, "the shard is mended")


def test_a_node_that_has_lost_its_data_folder_keeps_its_shards(cluster, rng):
    nodes, drives = grow(cluster, 3, 2)
    objects = store(nodes[0], mixed_objects(rng))
    settle(nodes, drives, 4, 2)
    before = [shard.path for shard in shards_on(drives)]
    cluster.kill(nodes[2])
    empty_folder(nodes[2].folder)
    nodes[2].start()
    await_layout(nodes, drives, 4, 2)
    assert [shard.path for shard in shards_on(drives)] == before
    destroy(nodes[0].drives[0])
    destroy(nodes[1].drives[0])
    nodes[2].assert_serves(objects)


def test_a_node_with_drives_is_drained(cluster, rng):
    nodes, drives = grow(cluster, 4, 2)
    objects = store(nodes[0], mixed_objects(rng))
    settle(nodes, drives, 6, 2)
    assert nodes[0].command("node", "remove", nodes[3].id).returncode == 0
    assert nodes[3].wait() == 0
    await_layout(nodes[:3], drives[:6], 4, 2)
    cluster.kill(nodes[0])
    nodes[1].assert_serves(objects)


def test_a_drain_ends_once_the_drive_that_took_its_shard_is_back(cluster, rng):
    first = with_drives(cluster.new_node(*QUICK, *HEALS_SOON), 5).start()
    second = with_drives(cluster.new_node(*QUICK), 6).start()
    nodes, drives = [first, second], first.drives + second.drives
    store(first, {"/data/key": rng.randbytes(2 * MIB)})
    settle(nodes, drives, 8, 2)
    (spare,) = [drive for drive in drives if not shards_on([drive])]
    drained = first.drives[0]

    def states():
        return {row["path"]: row["state"] for row in first.status()["drives_not_in_order"]}

    unplug(drained)
    await_layout(nodes, drives, 8, 2)
    unplug(spare)
    wait_until(lambda: str(spare) in states(), "the other node knows")
    plug(drained)
    wait_until(lambda: str(drained) not in states(), "it is back")
    begin_drain(first, drained)
    wait_until(lambda: states().get(str(drained)) == "draining", "it drains")
    await_repair(nodes)
    assert shards_on([drained])
    scanned_at = first.metric(LAST_ORPHAN_SCAN)
    plug(spare)
    wait_until(lambda: not states(), "it has left the list")
    # That scan would find the shard too, but only once an hour.
    assert first.metric(LAST_ORPHAN_SCAN) == scanned_at
    assert not shards_on([drained])


@pytest.mark.long
def test_twelve_nodes_survive_two_and_two_more_once_healed(cluster, rng):
    nodes, drives = grow(cluster, 12, 1, "--heal-after", "3s")
    objects = nodes[1].fill(rng, 800, 24 * KIB)
    settle(nodes, drives, 8, 2)
    assert disk_bytes(*drives) / sum(map(len, objects.values())) <= 1.4
    objects |= store(nodes[0], mixed_objects(rng, 40 * MIB))
    settle(nodes, drives, 8, 2)
    assert disk_bytes(*drives) / sum(map(len, objects.values())) <= 1.4
    for geometry in [(8, 2), (6, 2)]:
        held = Counter(shard.drive for shard in shards_on(drives))
        for node in sorted(cluster.running(), key=lambda node: -held[node.drives[0]])[:2]:
            node.kill()
            drives.remove(node.drives[0])
        cluster.running()[0].assert_serves(objects)
        await_layout(cluster.running(), drives, *geometry)


@pytest.mark.long
@pytest.mark.parametrize("count", [1, 3])
def test_a_store_of_the_release_gains_drives(cluster, rng, count):
    nodes = []
    for _ in range(count):
        nodes.append(cluster.new_node())
        program = nodes[-1].program
        Release(1).install(nodes[-1]).start()
    objects = store(nodes[0], mixed_objects(rng))
    for node in nodes:
        node.stop()
        node.program = program
        node.flags += QUICK
        with_drives(node, 6 // count).start()
        node.assert_serves(objects)
    drives = [drive for node in nodes for drive in node.drives]
    folders = [node.folder for node in nodes]
    wait_until(lambda: not files_on(folders + drives, "pack"), "all has moved into shards")
    await_layout(nodes, drives, 4, 2)
    assert not files_on(folders, "extent")
    destroy(drives[0])
    destroy(drives[5])
    nodes[0].assert_serves(objects)
