"""talus export."""

import json
import os
import shutil

import pytest
import sample
from node import KIB, talus
from sealing import WITH_MASTER_KEY
from tamper import fingerprint, flip, rot
from trees import make_tree, read_tree

ODD_KEYS = [
    "..",
    "../../outside",
    "a/../../../outside",
    "/etc/absolute",
    "two//slashes",
    "./dot",
    "nul\0byte",
    "ends/in/slash/",
    "long/" + "é" * 200,
    "é" * 512,
    "file",
]
PLAIN_KEYS = ["file/and folder", "file.txt", "line\nbreak", "_talus/objects.jsonl", "back\\slash"]


def export(node, out, *flags, status=0, env=None):
    result = talus("export", "--data", node.folder, "--to", out, "--json", *flags, env=env)
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout)


def listed(out, name):
    return [json.loads(line) for line in (out / "_talus" / f"{name}.jsonl").open()]


def store(new_node, objects):
    node = new_node().start()
    node.wire.ok("PUT", "/data")
    for key, data in objects.items():
        node.wire.ok("PUT", f"/data/{key}", data)
    node.stop()
    return node


def test_a_tree_comes_out_as_it_went_in(new_node, tmp_path, rng):
    files = make_tree(tmp_path / "tree", rng)
    node = store(new_node, files | {"an empty folder/": b""})
    before = fingerprint(node.folder)
    report = export(node, tmp_path / "out")
    assert read_tree(tmp_path / "out" / "data") == files
    assert (tmp_path / "out" / "data" / "an empty folder").is_dir()
    assert (report["objects"], report["escaped_keys"]) == (len(files) + 1, 0)
    assert fingerprint(node.folder) == before


def test_keys_that_cannot_be_paths_are_escaped_and_listed(new_node, tmp_path):
    node = store(new_node, {key: key.encode() for key in ODD_KEYS + PLAIN_KEYS})
    out = tmp_path / "deep" / "er" / "out"
    assert export(node, out)["escaped_keys"] == len(ODD_KEYS)
    assert read_tree(out / "data") == {key: key.encode() for key in PLAIN_KEYS}
    escaped = {row["key"]: (out / row["path"]).read_bytes() for row in listed(out, "escaped")}
    assert escaped == {key: key.encode() for key in ODD_KEYS}
    assert len(read_tree(tmp_path / "deep")) == len(read_tree(out))
    for row in listed(out, "objects"):
        assert (out / row["path"]).read_bytes() == row["key"].encode()


def test_metadata_and_encrypted_objects(new_node, tmp_path):
    node = new_node(*sample.FLAGS, env=WITH_MASTER_KEY).start()
    sample.fill(node)
    head = node.wire.ok("HEAD", "/plain/noise").headers
    node.kill()
    out = tmp_path / "out"
    assert export(node, out, status=3, env=WITH_MASTER_KEY)["failures"] == 1
    assert [row["key"] for row in listed(out, "failed")] == ["mine"]
    assert (out / "plain" / "master").read_bytes() == sample.TEXT
    assert (out / "plain" / "parts").read_bytes() == b"".join(sample.PARTS)
    assert read_tree(out / "history") == {"folder/told": b"told"}
    row = next(row for row in listed(out, "objects") if row["key"] == "noise")
    assert (row["headers"], row["tags"]) == (sample.HEADERS, {"kind": "sample"})
    assert (row["etag"], row["size"]) == (head["etag"], len(sample.NOISE))
    history, plain = listed(out, "buckets")
    assert (history["versioning"], plain["policy"]) == ("enabled", sample.POLICY.decode())

    export(node, tmp_path / "keyless", "plain", status=3)
    assert [row["key"] for row in listed(tmp_path / "keyless", "failed")] == ["master", "mine"]
    assert sorted(os.listdir(tmp_path / "keyless")) == ["_talus", "plain"]


def test_a_damaged_object_leaves_no_file_and_stops_no_other(new_node, tmp_path, rng):
    objects = {key: rng.randbytes(300 * KIB) for key in "abc"}
    node = store(new_node, objects)
    rot(node.folder, objects.pop("b")[-500:])
    export(node, tmp_path / "out", status=3)
    assert read_tree(tmp_path / "out" / "data") == objects
    assert [row["key"] for row in listed(tmp_path / "out", "failed")] == ["b"]


def test_objects_behind_a_damaged_block_of_metadata_come_out(new_node, tmp_path):
    objects = {f"{number:03}": b"%d" % number for number in range(300)}
    node = store(new_node, objects)
    node.start().stop()
    table = max((node.folder / "meta").glob("*.ldb"), key=os.path.getsize)
    flip(table, table.read_bytes().index(b"!s3|obj|head|data"))
    export(node, tmp_path / "out", status=3)
    rescued = read_tree(tmp_path / "out" / "data")
    assert rescued.items() < objects.items() and "299" in rescued and len(rescued) > 200


@pytest.mark.parametrize("lost, status", [("index", 0), ("raft", 3)])
def test_it_does_without_the_index_or_the_log(used, tmp_path, lost, status):
    shutil.rmtree(used.folder / lost)
    export(used, tmp_path / "out", status=status)
    assert read_tree(tmp_path / "out" / "data") == {"key": used.data}
    assert not (used.folder / lost).exists()


def test_it_overwrites_nothing(used, tmp_path):
    (tmp_path / "out" / "data").mkdir(parents=True)
    assert "is not empty" in export(used, tmp_path / "out", status=1)["message"]
    assert "No bucket" in export(used, tmp_path / "new", "mistyped", status=1)["message"]
    assert not (tmp_path / "new").exists()
