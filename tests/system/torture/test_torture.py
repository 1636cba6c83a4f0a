"""Short runs of the torture test: Talus must pass, and must fail with a safety rule off."""

import os
import re
import subprocess
import sys

import pytest
from node import ROOT

SEED = os.environ.get("TEST_SEED", "1")
PYTHON_PATH = "tests:tests/support:tests/support/clients:tests/support/disks"
pytestmark = [pytest.mark.plain, pytest.mark.long]


def torture(folder, *flags):
    result = subprocess.run(
        [sys.executable, "-B", "-m", "torture", "--seed", SEED, *flags],
        env=os.environ | {"PYTHONPATH": PYTHON_PATH, "TMPDIR": str(folder)},
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    print(result.stdout, result.stderr)
    return result


def figure(result, name):
    return int(re.search(rf"^ *{name}:? +(\d+)$", result.stdout, re.MULTILINE)[1])


@pytest.mark.timeout(900)
@pytest.mark.parametrize("nodes", ["1", "3"])
def test_one_round_of_every_fault_loses_nothing(tmp_path, nodes):
    result = torture(tmp_path, "--nodes", nodes, "--seconds", "0")
    assert result.returncode == 0
    assert figure(result, "operations checked") > 500
    assert figure(result, "objects read from every node") > 0
    assert figure(result, "versions read back") > 0
    assert figure(result, "versions deleted") > 0
    assert figure(result, "removed by lifecycle under faults") > 0
    assert figure(result, "spared by lifecycle") > 0
    assert figure(result, "events compared") > 200
    assert figure(result, "transfers committed") > 20
    assert figure(result, "folders compared") > 4
    assert figure(result, "replies that confirm SSE-S3") > 0
    assert figure(result, "replies that confirm SSE-C") > 0
    assert figure(result, "talus_gc_reclaimed_chunks_total") > 0
    assert figure(result, "chunks found in extents") > 0
    assert figure(result, "runs of repack ordered") > 0
    assert figure(result, "backups restored") > 0


def torture_drives(folder, nodes, drives, faults):
    flags = ["--nodes", nodes, "--drives", drives, "--faults", ",".join(faults)]
    result = torture(folder, *flags, "--seconds", "0", "--pause", "0.4")
    assert result.returncode == 0
    assert all(figure(result, fault) > 0 for fault in faults)
    assert figure(result, "objects read from every node") > 0
    assert figure(result, "shards found") > 0
    assert figure(result, "drives replaced") > 0
    return result


@pytest.mark.timeout(600)
def test_a_node_of_six_drives_loses_nothing(tmp_path):
    kinds = ["swap", "lose", "rot", "sync-errors", "hang", "drain"]
    faults = ["lose-data-folder", *(f"drive-{kind}" for kind in kinds)]
    result = torture_drives(tmp_path, "1", "6", faults)
    assert figure(result, "drives drained") > 0


@pytest.mark.timeout(600)
def test_three_nodes_of_two_drives_lose_nothing(tmp_path):
    kinds = ["unplug", "lose", "write-errors", "full"]
    torture_drives(tmp_path, "3", "2", ["lose-data-folder", *(f"drive-{kind}" for kind in kinds)])


@pytest.mark.timeout(600)
def test_it_fails_if_the_drives_are_not_synced(tmp_path):
    flags = ["--sabotage", "sync-packs", "--faults", "power-all", "--seconds", "400"]
    assert "FAILED, lost:" in torture(tmp_path, *flags, "--nodes", "1", "--drives", "6").stdout


@pytest.mark.timeout(600)
@pytest.mark.parametrize(
    "sabotage, fault, violations",
    [
        ("fence", "stall-requests", ["lost"]),
        ("read-index", "partition", ["not linearizable"]),
        ("sync-packs", "power-all", ["lost"]),
        ("sync-raft", "power-all", ["exit", "not linearizable", "lost"]),
        ("drop-first", "slow-disk,crash-in-repack", ["lost"]),
        ("unlink-first", "crash-in-repack", ["lost"]),
        ("sync-extents", "crash-in-drop,power-all", ["lost"]),
    ],
)
def test_it_fails_with_a_safety_rule_off(tmp_path, sabotage, fault, violations):
    """A run ends at its first violation, long before these seconds are over."""
    flags = ["--sabotage", sabotage, "--faults", fault, "--seconds", "400"]
    # Other nodes' copies would make up for most of what repack destroys on one.
    flags += ["--nodes", "1"] * (sabotage in ["drop-first", "unlink-first", "sync-extents"])
    result = torture(tmp_path, *flags)
    assert result.returncode == 1
    assert re.search(r"^FAILED, ([a-z ]+):", result.stdout, re.MULTILINE)[1] in violations


def test_it_fails_if_repack_does_nothing(tmp_path):
    flags = ["--sabotage", "repack", "--faults", "terminate", "--nodes", "1", "--seconds", "0"]
    assert "FAILED, idle repack:" in torture(tmp_path, *flags).stdout
