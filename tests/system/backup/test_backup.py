"""talus admin backup and talus restore."""

import random
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import sample
from backups import back_up, contents, disk_bytes, find_in_extents, report_of, restore
from node import KIB, MIB, ROOT_KEYS, refusal, talus, wait_until
from relay import Relay
from sealing import WITH_MASTER_KEY
from stacking import extents
from tamper import Rows, fingerprint, flip, name_of, rot

EAGER_GC = ["--gc-grace", "0", "--gc-interval", "100ms"]


@pytest.fixture
def backups(tmp_path):
    return tmp_path / "backups"


class HeldUpBackup:
    """It stops after the metadata and its first chunks, until it is told to go on."""

    def __init__(self, node, folder):
        self.node = node
        self.folder = folder

    def __enter__(self):
        self.relay = Relay(self.node.admin_address).__enter__()
        self.relay.answer_bytes_max = MIB
        self.pool = ThreadPoolExecutor()
        words = ["backup", "--to", self.folder, "--json", "--admin-url", self.relay.address]
        self.result = self.pool.submit(talus, "admin", *words, env=ROOT_KEYS)
        wait_until(lambda: any(len(each) > MIB for each in self.relay.streams), "chunks flow")
        return self

    def __exit__(self, *_):
        self.relay.release()
        self.pool.shutdown()
        self.relay.__exit__()


def test_versions_users_and_policies_come_back(new_node, backups):
    source, target = (new_node(*sample.FLAGS, env=WITH_MASTER_KEY) for _ in range(2))
    sample.fill(source.start())
    back_up(source, backups)
    before = fingerprint(backups)
    assert restore(backups, target)["buckets"] == 2
    assert fingerprint(backups) == before
    assert talus("fsck", "--data", target.folder).returncode == 0
    sample.check(target.start())
    target.restart()
    assert back_up(target, backups)["fetched_bytes"] == 0


def version_of(number):
    return random.Random(number).randbytes(40 * KIB)


def write_steadily(node, stop):
    """At each moment the bucket has the last ten or eleven of these."""
    for number in range(5000):
        if stop.is_set():
            return
        node.put(f"/data/step-{number:04}", version_of(number))
        node.patient.ok("DELETE", f"/data/step-{number - 10:04}")


def test_a_backup_under_load_and_collection_is_of_one_moment(cluster, backups, rng):
    nodes = cluster.grow(3, "--copies", "2", *EAGER_GC)
    objects = nodes[0].fill(rng, 8, MIB)
    leader = cluster.leader()
    source, writer = cluster.others(leader)
    stop = threading.Event()
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write_steadily, writer, stop)
        try:
            wait_until(lambda: source.metric("talus_gc_reclaimed_chunks_total"), "collection runs")
            with HeldUpBackup(source, backups) as backup:
                for path in objects:
                    writer.patient.ok("DELETE", path)
                leader.restart()
                for node in nodes:
                    assert node.command("gc", "run").returncode == 0
                assert source.metric("talus_gc_backup_holds") == 1
        finally:
            stop.set()
        writing.result()
    assert report_of(backup.result.result())["missing_bytes"] == 0
    writer.command("bucket", "delete", "data", "--force")
    cluster.await_copies(0)

    first = cluster.new_node(join=[])
    restore(backups, first)
    restored = contents(first.start())
    steps = sorted(int(path[-4:]) for path in restored.keys() - objects.keys())
    assert len(steps) in (10, 11) and steps == list(range(steps[0], steps[-1] + 1))
    assert restored == objects | {f"/data/step-{step:04}": version_of(step) for step in steps}
    second = cluster.add(join=[first])
    second.assert_serves(restored)
    first.put("/data/newer", b"newer")
    assert second.read("/data/newer") == b"newer"


def test_a_backup_that_is_cut_short_is_none_and_the_next_goes_on(used, new_node, backups, rng):
    large = rng.randbytes(20 * MIB)
    used.start().wire.ok("PUT", "/data/large", large)
    with HeldUpBackup(used, backups) as backup:
        assert "another process" in back_up(used, backups, status=1)["message"]
        used.kill()
    assert backup.result.result().returncode == 1
    target = new_node()
    assert "was finished" in restore(backups, target, status=1)["message"]
    assert back_up(used.start(), backups)["backup"] == "00000001"
    restore(backups, target)
    assert contents(target.start()) == {"/data/key": used.data, "/data/large": large}


def test_later_backups_add_what_is_new_and_older_ones_can_go(used, new_node, backups, rng):
    used.start()
    assert back_up(used, backups)["fetched_bytes"] == MIB
    assert back_up(used, backups)["added_bytes"] < 4 * KIB
    newer = rng.randbytes(MIB // 4)
    used.wire.ok("PUT", "/data/key", newer)
    assert back_up(used, backups)["fetched_bytes"] == len(newer)
    listing = report_of(talus("restore", "--from", backups, "--list", "--json"))["backups"]
    assert [row["backup"] for row in listing] == ["00000001", "00000002", "00000003"]
    old, new = new_node(), new_node()
    restore(backups, old, "--backup", "00000002")
    assert contents(old.start()) == {"/data/key": used.data}

    assert back_up(used, backups, "--keep", "3")["deleted_backups"] == 1
    assert disk_bytes(backups) > MIB
    assert back_up(used, backups, "--keep", "2")["deleted_backups"] == 2
    assert disk_bytes(backups) < MIB // 2
    shutil.rmtree(backups / "index")
    restore(backups, new, "--backup", "00000004")
    assert contents(new.start()) == {"/data/key": newer}


def test_damage_at_the_source_is_reported_and_deletes_no_older_backup(used, new_node, backups, rng):
    back_up(used.start(), backups)
    lost = rng.randbytes(3 * KIB)
    used.wire.ok("PUT", "/data/lost", lost)
    rot(used.folder, lost)
    assert back_up(used, backups, "--keep", "1", status=3)["missing_bytes"] == len(lost)
    assert len(list((backups / "backups").iterdir())) == 2
    target = new_node()
    assert restore(backups, target, status=3)["missing_bytes"] == len(lost)
    assert target.start().wire.read("/data/key") == used.data
    assert [row["key"] for row in report_of(target.admin("damage", "--json"), 3)["damaged"]] == [
        "lost"
    ]


@pytest.mark.parametrize("where", ["pack", "extent"])
def test_rot_in_the_folder_is_never_restored_and_verify_mends_it(
    used, new_node, backups, rng, where
):
    small = rng.randbytes(3 * KIB)
    used.start().wire.ok("PUT", "/data/small", small)
    back_up(used, backups)
    if where == "pack":
        rot(backups, small)
    else:
        flip(*find_in_extents(backups, used.data))
    assert restore(backups, new_node(), status=3)["missing_bytes"] > 0
    assert back_up(used, backups, "--verify")["damaged_chunks_in_folder"] == 1
    target = new_node()
    restore(backups, target, "--backup", "00000001")
    assert contents(target.start()) == {"/data/key": used.data, "/data/small": small}


def test_a_read_only_node_deletes_no_older_backup(used, backups):
    back_up(used.start(), backups)
    used.restart("--read-only")
    assert back_up(used, backups, "--keep", "1")["deleted_backups"] == 0


def test_a_fault_in_the_folders_index_loses_nothing(used, new_node, backups, rng):
    small = rng.randbytes(3 * KIB)
    used.start().wire.ok("PUT", "/data/small", small)
    back_up(used, backups)
    Rows(backups, "index").change(b"!s3|chunkblob|", name_of(small), lambda row: b"\x07" + row[1:])
    target = new_node()
    restore(backups, target)
    assert target.start().wire.read("/data/small") == small


def test_a_node_with_wrong_counts_and_no_log_is_rescued(used, new_node, backups, rng):
    small = rng.randbytes(3 * KIB)
    used.start().wire.ok("PUT", "/data/small", small)
    used.stop()
    Rows(used.folder).delete(b"!s3|chunkref-rc|", name_of(small))
    shutil.rmtree(used.folder / "raft")
    used.flags = ["--read-only"]
    back_up(used.start(), backups)
    target = new_node(*EAGER_GC, "--orphan-grace", "0", "--repack-after", "0s")
    restore(backups, target)
    assert target.start().admin("gc", "run").returncode == 0
    assert contents(target) == {"/data/key": used.data, "/data/small": small}
    target.admin("bucket", "delete", "data", "--force")
    wait_until(lambda: not extents(target), "the restored extent is gone")
    target.assert_ends_empty()


def test_folders_that_hold_something_else_are_refused(used, new_node, backups, tmp_path):
    back_up(used.start(), backups)
    other = new_node().start()
    assert "another cluster" in back_up(other, backups, status=1)["message"]
    assert "neither empty nor" in back_up(used, tmp_path, status=1)["message"]
    assert used.status()["gc"]["backup_holds"] == 0
    other.stop()
    before = fingerprint(other.folder)
    assert "restore to an empty one" in restore(backups, other, status=1)["message"]
    assert "no talus-backup file" in restore(other.folder, new_node(), status=1)["message"]
    assert fingerprint(other.folder) == before


def test_a_restore_that_is_cut_short_serves_nothing_and_can_be_repeated(used, new_node, backups):
    back_up(used.start(), backups)
    target = new_node()
    (backups / "packs").rename(backups / "away")
    restore(backups, target, status=1)
    assert "a restore was cut short" in refusal(target.folder)
    (backups / "away").rename(backups / "packs")
    restore(backups, target)
    assert target.start().wire.read("/data/key") == used.data
