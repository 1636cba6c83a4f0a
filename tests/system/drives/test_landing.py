"""Packs lie on several of a node's drives, and outlast any two of them."""

import random
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import sample
from drives import await_drive_log, destroy, files_on, plug, unplug, with_drives
from landing import DEGRADED, assert_all_readable, await_copies, delete, holders
from landing import packs_with, put, start, take_away
from node import FAST_GC, KIB, MIB, ROOT, talus, wait_until
from sealing import WITH_MASTER_KEY

HEAL_SOON = "--heal-after=1s"


@pytest.mark.parametrize(
    "drive_count, flags, copies", [(6, [], 3), (2, [], 2), (4, ["--parity=1"], 2)]
)
def test_a_pack_has_equal_mirrors_on_as_many_drives_as_the_parity_needs(
    new_node, rng, drive_count, flags, copies
):
    node = start(new_node(*flags), drive_count)
    packs = packs_with(node.drives, put(node, rng, 5 * MIB))
    assert len(packs) == copies
    assert len({(pack.name, pack.read_bytes()) for pack in packs}) == 1
    assert node.packs() == []
    assert node.metrics()[DEGRADED] == 0
    assert_all_readable(node)


@pytest.mark.parametrize("survivor", range(3))
@pytest.mark.parametrize("loses_index", [False, True])
def test_an_answered_put_survives_a_kill_and_two_drives(new_node, rng, survivor, loses_index):
    node = start(new_node())
    data = put(node, rng, 3 * MIB)
    node.kill()
    lost = holders(node, data)
    del lost[survivor]
    for drive in lost:
        destroy(drive)
    if loses_index:
        shutil.rmtree(node.folder / "index")
    node.flags += [HEAL_SOON]
    node.start()
    assert_all_readable(node)
    await_copies(node, data, 3)
    assert_all_readable(node)


def test_a_chunk_that_lacks_a_mirror_is_written_again_and_not_reused(new_node, rng):
    node = start(new_node())
    data = put(node, rng)
    node.wire.ok("PUT", "/data/reused", data)
    assert [pack.read_bytes().count(data) for pack in packs_with(node.drives, data)] == [1] * 3
    take_away(node, holders(node, data)[:1])
    node.wire.ok("PUT", "/data/written", data)
    names = [pack.name for pack in packs_with(node.drives, data)]
    assert names.count(max(names)) == 3


def test_writes_go_on_with_too_few_drives_and_are_counted_and_healed(new_node, rng):
    node = start(new_node(), 3)
    put(node, rng)
    take_away(node, node.drives[:2])
    data = put(node, rng)
    assert holders(node, data) == node.drives[2:]
    assert node.metrics()[DEGRADED] == 1
    for drive in node.drives[:2]:
        plug(drive)
    await_copies(node, data, 3)
    assert_all_readable(node)


def test_with_every_drive_away_requests_get_503_and_nothing_is_given_up(new_node, rng):
    node = start(new_node(HEAL_SOON, *FAST_GC), 3)
    put(node, rng)
    take_away(node, node.drives)
    (path,) = node.objects
    assert node.wire.call("PUT", "/data/refused", rng.randbytes(8 * KIB)).status == 503
    assert node.wire.call("GET", path).status == 503
    node.restart()
    assert node.wire.call("GET", path).status == 503
    assert node.packs() == []
    for drive in node.drives:
        plug(drive)
    wait_until(lambda: node.wire.call("GET", path).status == 200, "the object is back")
    assert_all_readable(node)


def test_a_full_drive_costs_only_itself_and_all_full_is_507(new_node, mounts, rng):
    node = with_drives(new_node(), 4)
    for drive in node.drives:
        mounts.tmpfs(drive, "48m")
    data = put(start(node, 4), rng)

    def fill(drive):
        (drive / "filler").write_bytes(bytes(36 * MIB))
        await_drive_log(node, drive, "is full")

    full = holders(node, data)[0]
    fill(full)
    assert holders(node, put(node, rng)) == [drive for drive in node.drives if drive != full]
    for drive in set(node.drives) - {full}:
        fill(drive)
    assert node.wire.call("PUT", "/data/refused", rng.randbytes(8 * KIB)).status == 507
    assert_all_readable(node)
    for drive in node.drives:
        (drive / "filler").unlink()
    wait_until(lambda: node.wire.call("PUT", "/data/late", data[::-1]).status == 200, "it has room")
    node.stop()


def test_a_drive_that_returns_after_healing_loses_its_stale_pack(new_node, rng):
    node = start(new_node(HEAL_SOON))
    data = put(node, rng, MIB)
    away = holders(node, data)[0]
    (stale,) = packs_with([away], data)
    take_away(node, [away])
    await_copies(node, data, 3)
    node.restart()
    plug(away)
    wait_until(lambda: not stale.exists(), "the stale pack is gone")
    await_copies(node, data, 3)
    assert_all_readable(node)


@pytest.mark.parametrize("restarts", [False, True])
def test_bytes_that_were_deleted_while_a_drive_was_away_do_not_stay_on_it(new_node, rng, restarts):
    node = start(new_node(*FAST_GC), 3)
    put(node, rng, MIB)
    secret = put(node, rng, 16 * KIB)
    put(node, rng, MIB)
    middle = secret[8 * KIB :]
    take_away(node, node.drives[:1])
    delete(node, secret)
    wait_until(lambda: not holders(node, middle), "the other drives are cleaned")
    if restarts:
        node.stop()
    plug(node.drives[0])
    if restarts:
        node.start()
    wait_until(lambda: not holders(node, secret) + holders(node, middle), "it has caught up")
    assert_all_readable(node)


def test_drives_whose_paths_were_swapped_keep_their_packs(new_node, rng):
    node = start(new_node("--parity=1"), 4)
    held = holders(node, put(node, rng))
    node.stop()
    for drive, other in zip(held, set(node.drives) - set(held)):
        drive.rename(drive.with_name("aside"))
        other.rename(drive)
        drive.with_name("aside").rename(other)
    assert_all_readable(node.start())


def test_packs_that_were_away_when_the_index_was_rebuilt_are_found_when_they_return(new_node, rng):
    node = start(new_node(*FAST_GC))
    data = put(node, rng, MIB)
    away = holders(node, data)
    (name,) = {pack.name for pack in packs_with(away, data)}
    node.stop()
    shutil.rmtree(node.folder / "index")
    (node.folder / "packs" / "floor").unlink()
    for drive in away:
        unplug(drive)
    (path,) = node.objects
    assert node.start().wire.call("GET", path).status == 503
    assert all(pack.name > name for pack in packs_with(node.drives, put(node, rng)))
    plug(away[0])
    wait_until(lambda: node.wire.call("GET", path).status == 200, "the object is back")
    await_copies(node, data, 3)
    for drive in away[1:]:
        plug(drive)
    wait_until(lambda: name not in {pack.name for pack in files_on(away, "pack")}, "it is removed")
    assert_all_readable(node)


def test_a_store_that_gains_drives_moves_its_packs_to_them(new_node, rng):
    node = start(new_node(), 0)
    data = put(node, rng, 10 * MIB)
    node.stop()
    with_drives(node, 6).start()
    wait_until(lambda: not node.packs(), "the data folder has no packs")
    await_copies(node, data, 3)
    take_away(node, holders(node, data)[:2], destroy)
    assert_all_readable(node)


def test_a_store_of_format_1_converts(new_node, tmp_path):
    fixture = ROOT / "tests" / "fixtures" / "format-1.tar.xz"
    subprocess.run(["tar", "-xf", fixture, "-C", tmp_path], check=True)
    node = new_node(*sample.FLAGS, env=WITH_MASTER_KEY)
    (tmp_path / "data").rename(node.folder)
    assert node.packs()
    with_drives(node, 6).start()
    wait_until(lambda: not node.packs(), "the data folder has no packs")
    take_away(node, [pack.parent.parent for pack in files_on(node.drives, "pack")][:1], destroy)
    sample.check(node)


def test_clients_notice_nothing_while_drives_come_and_go(new_node, rng):
    node = start(new_node(HEAL_SOON, *FAST_GC))
    shared = rng.randbytes(100 * KIB)
    is_over = False

    def use(seed):
        own = random.Random(seed)
        for _ in range(2000):
            path = f"/data/{seed}-{own.randrange(8)}"
            data = own.choice([shared, own.randbytes(own.choice([2 * KIB, 30 * KIB, MIB]))])
            node.wire.ok("PUT", path, data)
            node.objects[path] = data
            assert node.wire.read(path) == data
            if is_over:
                return

    with ThreadPoolExecutor(3) as pool:
        users = [pool.submit(use, rng.getrandbits(32)) for _ in range(3)]
        try:
            for pair in node.drives[:2], node.drives[2:4], node.drives[4:]:
                take_away(node, pair)
                for drive in pair:
                    plug(drive)
                for drive in pair:
                    await_drive_log(node, drive, "is in order again")
        finally:
            is_over = True
    for user in users:
        user.result()
    assert_all_readable(node)
    node.kill()
    assert_all_readable(node.start())


def test_a_read_only_node_writes_nothing_to_its_drives(new_node, rng):
    node = start(new_node())
    data = put(node, rng, MIB)
    node.kill()
    destroy(holders(node, data)[0])
    shutil.rmtree(node.folder / "index")

    def describe():
        files = (path for drive in node.drives for path in drive.rglob("*"))
        return {path: path.stat().st_ctime_ns for path in files}

    before = describe()
    node.flags += ["--read-only"]
    assert_all_readable(node.start())
    node.stop()
    talus("fsck", "--data", node.folder)
    assert describe() == before


def test_a_cluster_makes_second_copies_while_a_node_is_down(cluster, rng):
    nodes = [with_drives(cluster.new_node(), 2).start() for _ in range(3)]
    first = nodes[0]
    first.make_bucket()
    old = rng.randbytes(8 * KIB)
    first.put("/data/old", old)
    assert 1 in [len(holders(node, old)) for node in nodes]
    cluster.kill(nodes[2])
    new = rng.randbytes(8 * KIB)
    first.put("/data/new", new)
    for node in nodes[:2]:
        assert holders(node, new) == node.drives
        await_copies(node, old, 2)


def test_a_cluster_serves_and_then_fetches_again_what_a_lost_drive_held(cluster, rng):
    nodes = [with_drives(cluster.new_node(HEAL_SOON), 2).start() for _ in range(3)]
    first = nodes[0]
    first.make_bucket()
    data = rng.randbytes(MIB)
    first.put("/data/key", data)
    take_away(first, holders(first, data)[:1], destroy)
    assert first.patient.read("/data/key") == data
    await_copies(first, data, 1)


def test_a_pack_that_has_left_every_drive_is_missed_at_the_next_start(new_node, rng):
    node = start(new_node())
    put(node, rng)
    for _ in range(2):
        node.restart()
        wait_until(lambda: node.metrics()["talus_repair_passes_total"], "repair has looked")
    node.stop()
    for pack in files_on(node.drives, "pack"):
        pack.unlink()
    node.start()
    wait_until(lambda: node.metrics()["talus_unrecoverable_chunks"] == 1, "the loss is known")
