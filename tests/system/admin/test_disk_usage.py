"""Where `talus admin status` says that the disk has gone."""

import subprocess
import time
from datetime import datetime

import pytest
from node import KIB, MIB, wait_until

ENABLED = b"<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>"


def about(size):
    return pytest.approx(size, abs=8 * KIB)


def settled_account(node):
    """One whose total is what du says."""

    def agrees():
        disk = node.status()["disk"]
        du = subprocess.run(["du", "-sB1", node.folder], capture_output=True).stdout
        assert sum(disk["parts"].values()) == disk["total_bytes"]
        return disk["total_bytes"] == int(du.split()[0]) and disk

    return wait_until(agrees, "the total is what du says")


def test_every_byte_has_its_part(new_node, rng):
    node = new_node().start()
    wire = node.wire
    live, old, unfinished, deleted = (rng.randbytes(size * MIB) for size in [1, 2, 3, 4])
    wire.ok("PUT", "/data")
    wire.ok("PUT", "/data/deleted", deleted)
    wire.ok("DELETE", "/data/deleted")
    deleted_at = time.time()
    wire.ok("PUT", "/data", ENABLED, {"versioning": ""})
    for key, data in [("a", old), ("a", live), ("b", live), ("b", live), ("tiny", b"x" * 900)]:
        wire.ok("PUT", f"/data/{key}", data)
    upload = wire.create_upload("/data/open")
    wire.put_part("/data/open", upload, 1, unfinished)
    wire.put_part("/data/open", upload, 2, live)
    (node.folder / "notes.txt").write_bytes(rng.randbytes(MIB))

    disk = settled_account(node)
    parts = disk["parts"]
    assert parts["live_bytes"] == about(len(live))
    assert parts["old_versions_bytes"] == about(len(old))
    assert parts["unfinished_uploads_bytes"] == about(len(unfinished))
    assert parts["waiting_out_grace_bytes"] == about(len(deleted))
    assert parts["other_bytes"] == pytest.approx(MIB, abs=32 * KIB)
    assert parts["being_released_bytes"] == parts["orphan_bytes"] == 0
    assert min(parts["metadata_bytes"], parts["index_bytes"], parts["log_bytes"]) > 0
    assert (disk["saved_by_deduplication_bytes"], disk["sampled"]) == (2 * len(live), False)
    assert disk["saved_by_compression_bytes"] == 0
    ends = datetime.fromisoformat(disk["grace_ends_by"]).timestamp()
    assert deleted_at + 3500 < ends < deleted_at + 3601
    assert "deleted, in grace 4.0 MiB" in " ".join(node.admin("status").stdout.split())


def test_compression_and_dead_space(new_node, rng):
    node = new_node("--gc-grace", "0").start()
    node.wire.ok("PUT", "/data")
    text = rng.randbytes(MIB).hex().encode()
    node.wire.ok("PUT", "/data/text", text)
    assert node.admin("repack", "run").returncode == 0
    disk = settled_account(node)
    assert disk["parts"]["live_bytes"] + disk["saved_by_compression_bytes"] == about(len(text))
    assert disk["saved_by_compression_bytes"] > 0.9 * MIB
    # Too small for holes, and beside this too few for a rewrite.
    node.wire.ok("PUT", "/data/noise", rng.randbytes(MIB))
    for number in range(40):
        node.wire.ok("PUT", f"/data/{number}", rng.randbytes(2 * KIB))
    for number in range(0, 40, 2):
        node.wire.ok("DELETE", f"/data/{number}")
    assert node.admin("gc", "run").returncode == 0
    disk = settled_account(node)
    assert disk["parts"]["dead_in_packs_bytes"] == about(42 * KIB)
    assert (disk["parts"]["waiting_out_grace_bytes"], disk["grace_ends_by"]) == (0, None)


def test_the_remains_of_a_refused_upload_are_orphans(new_node, rng):
    node = new_node().start()
    node.wire.ok("PUT", "/data")
    wrong = {"content-md5": "A" * 22 + "=="}
    assert node.wire.call("PUT", "/data/key", rng.randbytes(MIB), headers=wrong).status == 400
    parts = settled_account(node)["parts"]
    assert (parts["orphan_bytes"], parts["live_bytes"]) == (node.status()["stored_bytes"], 0)
