"""The scrub finds rot that no read has met."""

import json
import os
import time

from node import KIB, MIB, wait_until
from tamper import flip, forge, rot


def scrub(node, *flags, status=0):
    result = node.admin("scrub", "run", "--json", *flags)
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout)


def state_of(node):
    return json.loads(node.admin_wire.ok("GET", "/admin/scrub").body)["nodes"][0]


def test_rot_is_named_until_the_file_is_uploaded_again(used):
    (node,) = scrub(used.start())["nodes"]
    assert (node["checked_bytes"], node["damaged_chunks"]) == (used.status()["stored_bytes"], 0)
    rot(used.folder, used.data)
    assert [row["key"] for row in scrub(used, status=3)["damaged"]] == ["key"]
    metrics = used.metrics()
    assert metrics["talus_scrub_damaged_chunks_total"] == 1
    assert metrics["talus_checksum_mismatches_total"] == 1
    used.wire.ok("PUT", "/data/again", used.data)
    assert scrub(used)["damaged_objects"] == 0


def test_other_bytes_with_good_crcs_are_not_served_afterwards(used, rng):
    small = rng.randbytes(3 * KIB)
    used.start().wire.ok("PUT", "/data/small", small)
    forge(used.folder, small)
    scrub(used, status=3)
    assert used.wire.call("GET", "/data/small").error == (500, "InternalError")
    used.wire.ok("PUT", "/data/again", small)
    assert used.wire.read("/data/small") == small


def test_rot_is_repaired_from_peers_unasked(cluster, rng):
    nodes = cluster.grow(3, "--scrub-interval", "1s")
    objects = nodes[0].fill(rng, 6, 3 * KIB)
    cluster.await_copies(18)
    for node, data in zip(nodes * 2, objects.values()):
        rot(node.folder, data)
    for node in nodes:
        node.await_metric("talus_repair_fetched_chunks_total", 2)
    report = scrub(nodes[0])
    assert [row["damaged_chunks"] for row in report["nodes"]] == [0, 0, 0]
    cluster.kill(nodes[2])
    assert [row["state"] for row in scrub(nodes[0], status=1)["nodes"]].count("down") == 1


def test_it_keeps_to_its_rate_and_goes_on_after_a_restart(used, rng):
    used.flags += ["--scrub-rate", "1MiB", "--scrub-interval", "never"]
    used.start().wire.ok("PUT", "/data/large", rng.randbytes(40 * MIB))
    began = time.monotonic()
    used.admin_wire.ok("POST", "/admin/scrub/run", b"{}")
    checked = wait_until(lambda: (n := state_of(used)["checked_bytes"]) > 3 * MIB and n, "it reads")
    assert checked < (time.monotonic() - began + 2.2) * MIB
    used.restart("--scrub-rate", "1GiB")
    wait_until(lambda: state_of(used)["last_finished"], "it ends")
    stored = used.status()["stored_bytes"]
    assert state_of(used)["checked_bytes"] == stored
    assert used.metrics()["talus_scrub_checked_bytes_total"] <= stored - checked


def test_rot_in_the_metadata_fails_it(used):
    used.start()
    for number in range(200):
        used.wire.ok("PUT", f"/data/{number}", b"payload %d" % number + bytes(100))
    used.restart()
    table = max((used.folder / "meta").glob("*.ldb"), key=os.path.getsize)
    flip(table, table.read_bytes().index(b"payload 150"))
    assert used.admin("scrub", "run").returncode == 3
    assert used.metrics()["talus_scrub_failed"] == 1
