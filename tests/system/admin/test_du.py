"""talus admin du."""

import json

from cluster import in_parallel
from folders import expected_summaries, list_all, reported_summaries, summary_in
from node import wait_until

ENABLED = b"<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>"


def du(node, path):
    result = node.admin("du", path, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def assert_equals_listing(node, bucket):
    def ask(path, query):
        return json.loads(node.admin_wire.ok("GET", f"/admin/du/{bucket}/{path}", query=query).body)

    objects = list_all(lambda query: node.wire.ok("GET", f"/{bucket}", query=query))
    assert reported_summaries(ask) == expected_summaries(objects)


def test_it_counts_every_write_at_once(node, wire, bucket):
    for key, size in [("top", 1), ("a/x", 10), ("a/b/y", 2000), ("ab/z", 300)]:
        wire.ok("PUT", f"/{bucket}/{key}", bytes(size))
    report = du(node, f"{bucket}/a/")
    assert (report["objects"], report["bytes"], report["prefix"]) == (2, 2010, "a/")
    assert [(row["name"], row["bytes"]) for row in report["folders"]] == [("b/", 2000)]
    assert du(node, f"{bucket}/a") == du(node, f"s3://{bucket}/a/") == report
    assert du(node, bucket)["bytes"] == du(node, f"{bucket}/")["bytes"] == 2311
    assert "2.0 KiB" in node.admin("du", f"{bucket}/a/").stdout
    wire.ok("DELETE", f"/{bucket}/a/b/y")
    assert (du(node, f"{bucket}/a/")["bytes"], du(node, f"{bucket}/a/")["folders"]) == (10, [])
    assert summary_in(du(node, f"{bucket}/a/b/")) == {"objects": 0, "bytes": 0, "digest": "0" * 32}
    assert "No bucket" in node.admin("du", "none/a").stderr


def test_equal_trees_have_equal_digests(node, wire, bucket):
    tree = {"x": b"1", "sub/y": b"2", "sub/z": b"3"}
    variants = {
        "same": dict(reversed(tree.items())),
        "deeper/same": tree,
        "swapped": tree | {"sub/y": b"3", "sub/z": b"2"},
        "moved": {"x": b"1", "sub/y": b"2", "z": b"3"},
        "original": tree,
    }
    for folder, objects in variants.items():
        for name, data in objects.items():
            wire.ok("PUT", f"/{bucket}/{folder}/{name}", b"an earlier body")
            wire.ok("PUT", f"/{bucket}/{folder}/{name}", data)
    digests = [du(node, f"{bucket}/{folder}")["digest"] for folder in variants]
    assert [digest == digests[-1] for digest in digests] == [True, True, False, False, True]


def test_odd_names_are_folders_too(node, wire, bucket):
    keys = ["/lead", "a//b", "marker/", "../up", "é ?#%+&/x", "a\n/x", "a-/x", "d/" * 40 + "x"]
    for key in keys:
        wire.ok("PUT", f"/{bucket}/{key}", b"x")
    assert_equals_listing(node, bucket)
    for folder in ["/", "a//", "../", "é ?#%+&/", "d/" * 32]:
        assert du(node, f"{bucket}/{folder}")["objects"] == 1
    assert "a depth of 32" in node.admin("du", f"{bucket}/" + "d/" * 33).stderr


def test_it_follows_versions_parts_and_copies(node, wire, bucket, rng):
    keys = [f"/{bucket}/{folder}{name}" for folder in ["", "a/", "a/b/"] for name in "xy"]
    versions = []
    for step in range(150):
        if step == 30:
            wire.ok("PUT", f"/{bucket}", ENABLED, {"versioning": ""})
        if step == 110:
            wire.ok(
                "PUT", f"/{bucket}", ENABLED.replace(b"Enabled", b"Suspended"), {"versioning": ""}
            )
        path = rng.choice(keys)
        actions = [
            lambda: wire.call("PUT", path, rng.randbytes(rng.randrange(3))),
            lambda: wire.put_in_parts(path, [rng.randbytes(5)]),
            lambda: wire.call("PUT", path, headers={"x-amz-copy-source": rng.choice(keys)}),
            lambda: wire.call("DELETE", path),
        ]
        if version := rng.choice(actions)().headers["x-amz-version-id"]:
            versions.append((path, version))
        if versions and rng.random() < 0.3:
            path, version = versions.pop(rng.randrange(-min(len(versions), 3), 0))
            wire.ok("DELETE", path, query={"versionId": version})
        if step % 10 == 9:
            assert_equals_listing(node, bucket)


def test_many_folders_come_in_pages_and_go_with_their_bucket(new_node):
    node = new_node("--gc-grace", "0", "--gc-interval", "100ms").start()
    node.wire.ok("PUT", "/data")
    in_parallel(lambda number: node.wire.ok("PUT", f"/data/{number:0900}/x"), range(210))
    assert_equals_listing(node, "data")
    node.wire.ok("PUT", "/data/last/x")
    node.admin("bucket", "delete", "data", "--force").check_returncode()
    node.wire.ok("PUT", "/data")
    assert du(node, "data")["objects"] == 0
    node.wire.ok("DELETE", "/data")
    node.assert_ends_empty()


def test_a_read_only_node_says_what_it_lacks(used):
    used.start()
    wait_until(lambda: used.metrics()["talus_change_log_entries"] == 0, "the log is trimmed")
    used.wire.ok("PUT", "/data/late")
    used.restart("--read-only")
    report = du(used, "data")
    assert report["objects"] + report.get("missing_changes", 0) == 2
