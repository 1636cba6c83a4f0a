"""What an operator may do to a data folder, and what damage it may come to."""

import shutil

import pytest
from node import MIB, refusal
from wire import CONNECTION_LOST


def test_a_newer_format_is_refused_and_left_alone(used):
    identity = used.folder / "identity"
    text = identity.read_text()
    identity.write_text(text.replace("format=2", "format=3"))
    assert "newer format 3" in refusal(used.folder)
    identity.write_text(text)
    assert used.start().wire.read("/data/key") == used.data


@pytest.mark.parametrize("name", ["meta", "raft", "packs", "identity"])
def test_a_folder_that_lacks_a_part_is_not_taken_for_new(used, tmp_path, name):
    (used.folder / name).rename(tmp_path / name)
    assert name in refusal(used.folder)
    (tmp_path / name).rename(used.folder / name)
    assert used.start().wire.read("/data/key") == used.data


@pytest.mark.parametrize("name", ["meta", "raft", "packs"])
def test_an_emptied_store_is_refused(used, name):
    shutil.rmtree(used.folder / name)
    (used.folder / name).mkdir()
    assert name in refusal(used.folder)


def test_a_lost_index_is_rebuilt(used):
    shutil.rmtree(used.folder / "index")
    assert used.start().wire.read("/data/key") == used.data


def add_object(node, path, data):
    node.start().wire.ok("PUT", path, data)
    node.stop()


def assert_collection_spares(node, objects):
    node.flags += ["--gc-grace", "0", "--orphan-grace", "0"]
    assert node.start().admin("gc", "run").returncode == 0
    assert {path: node.wire.read(path) for path in objects} == objects


def test_a_half_removed_index_is_rebuilt(used, rng):
    newer = rng.randbytes(MIB)
    add_object(used, "/data/newer", newer)
    (used.folder / "index" / "CURRENT").unlink()
    assert_collection_spares(used, {"/data/key": used.data, "/data/newer": newer})


@pytest.mark.parametrize("kept_bytes", [None, MIB // 2])
def test_a_pack_that_comes_back_after_a_rebuild_is_used(used, tmp_path, rng, kept_bytes):
    (pack,) = used.packs()
    pack.rename(tmp_path / "pack")
    if kept_bytes:
        pack.write_bytes((tmp_path / "pack").read_bytes()[:kept_bytes])
    shutil.rmtree(used.folder / "index")
    newer = rng.randbytes(MIB)
    add_object(used, "/data/newer", newer)
    (tmp_path / "pack").rename(pack)
    assert_collection_spares(used, {"/data/key": used.data, "/data/newer": newer})


def test_a_lost_floor_file_costs_only_a_rebuild(used):
    (used.folder / "packs" / "floor").unlink()
    assert "remove it to rebuild it" in refusal(used.folder)
    shutil.rmtree(used.folder / "index")
    assert_collection_spares(used, {"/data/key": used.data})


def test_an_old_index_that_is_put_back_catches_up(used, tmp_path, rng):
    used.start().restart()
    used.stop()
    (used.folder / "index").rename(tmp_path / "index")
    newer = rng.randbytes(MIB)
    add_object(used, "/data/newer", newer)
    shutil.rmtree(used.folder / "index")
    (tmp_path / "index").rename(used.folder / "index")
    assert_collection_spares(used, {"/data/key": used.data, "/data/newer": newer})


def test_older_metadata_is_refused_until_the_witness_is_removed(used, tmp_path, rng):
    for name in ["meta", "raft"]:
        shutil.copytree(used.folder / name, tmp_path / name)
    add_object(used, "/data/newer", rng.randbytes(MIB))
    for name in ["meta", "raft"]:
        shutil.rmtree(used.folder / name)
        (tmp_path / name).rename(used.folder / name)
    for _ in range(5):
        assert "the metadata is older than the chunks" in refusal(used.folder)
    used.flags = ["--read-only"]
    used.start().stop()
    assert "deleted or overwritten ones are back" in used.log
    used.flags = []
    (used.folder / "packs" / "witness").unlink()
    assert used.start().wire.read("/data/key") == used.data


@pytest.mark.parametrize("flags", [[], ["--read-only"]])
@pytest.mark.parametrize("name, reason", [("packs", "another node's"), ("index", "other packs")])
def test_a_part_of_another_node_is_refused(used, new_node, name, reason, flags):
    other = new_node().start()
    other.stop()
    shutil.rmtree(other.folder / name)
    shutil.copytree(used.folder / name, other.folder / name)
    assert reason in refusal(other.folder, *flags)


@pytest.mark.parametrize("name", ["meta", "index"])
def test_a_log_whose_last_page_was_never_written_loses_nothing(used, rng, name):
    objects = {f"/data/{number}": rng.randbytes(3000) for number in range(40)}
    used.start()
    for path, data in objects.items():
        used.wire.ok("PUT", path, data)
    used.kill()
    log = max((used.folder / name).glob("*.log"))
    content = log.read_bytes()
    torn = content[:-2000] + bytes(2000)
    log.write_bytes(torn)
    assert_collection_spares(used, objects)
    (cut,) = (used.folder / name).glob("cut-*")
    # A record that ended in zeros anyway is still whole, so the cut can have fewer than 2000 bytes.
    kept = content[: len(content) - cut.stat().st_size]
    assert kept + cut.read_bytes() == torn


def test_a_node_without_its_log_can_still_be_read(used):
    shutil.rmtree(used.folder / "raft")
    used.flags = ["--read-only"]
    wire = used.start().wire
    assert wire.ok("GET", "/data").texts("Contents/Key") == ["key"]
    for method in ["PUT", "DELETE"]:
        assert wire.call(method, "/data/key").error == (405, "MethodNotAllowed")
    for words in [["gc", "run"], ["bucket", "delete", "data", "--force"]]:
        assert "--read-only" in used.admin(*words).stderr
    assert wire.read("/data/key") == used.data


def test_a_node_that_dies_of_damaged_metadata_can_still_be_read(used, rng):
    data = rng.randbytes(40 * MIB)
    add_object(used, "/data/large", data)
    used.start().stop()
    table = max((used.folder / "meta").glob("*.ldb"), key=lambda path: path.stat().st_size)
    content = bytearray(table.read_bytes())
    # Among the reference counts, which a read does not need.
    content[len(content) // 4] ^= 1
    table.write_bytes(content)
    with pytest.raises(CONNECTION_LOST):
        used.start().wire.call("PUT", "/data/again", data)
    assert used.wait() == 1
    assert "checksum mismatch" in refusal(used.folder)
    used.flags = ["--read-only"]
    assert used.start().wire.read("/data/large") == data


def test_reading_alone_creates_no_folder(tmp_path):
    assert "No such file" in refusal(tmp_path / "mistyped", "--read-only")
    assert not (tmp_path / "mistyped").exists()
