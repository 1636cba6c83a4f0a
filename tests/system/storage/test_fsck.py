"""talus fsck, on a store that is damaged in each way that it claims to find."""

import json
import os
import random
import shutil

import pytest
from node import KIB, MIB, Node, talus, wait_until
from tamper import Rows, find_in_packs, fingerprint, flip, forge, name_of, rot

NOISE = random.Random("fsck").randbytes
# Each of these is one chunk.
SHARED, OWN, OLD, PART, OPEN, DEAD = (NOISE(3 * KIB) for _ in range(6))
LARGE = NOISE(3 * MIB)
COUNT = b"!s3|chunkref-rc|"
QUEUE = b"!s3|chunkblob-gc-queue|"
CHUNKREF = b"!s3|chunkref|"
MANIFEST = b"!s3|obj|head|"
STAMP_BYTES = 8
ALL_CHUNKED = {"shared", "shared too", "own", "versioned", "parts", "open", "large"}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    node = Node(tmp_path_factory.mktemp("fsck")).start()
    wire = node.wire
    wire.ok("PUT", "/data")
    wire.ok("PUT", "/data/dead", DEAD)
    wire.ok("DELETE", "/data/dead")
    enabled = b"<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>"
    wire.ok("PUT", "/data", enabled, {"versioning": ""})
    objects = {"shared": SHARED, "shared too": SHARED, "own": OWN, "tiny": b"x", "versioned": OLD}
    for key, data in [*objects.items(), ("versioned", b"newer")]:
        wire.ok("PUT", f"/data/{key}", data)
    wire.put_in_parts("/data/parts", [PART])
    wire.put_part("/data/open", wire.create_upload("/data/open"), 1, OPEN)
    wire.ok("PUT", "/data/large", LARGE)
    node.admin("user", "create", "ann").check_returncode()
    node.restart()
    node.stop()
    return node.folder


@pytest.fixture
def store(original, new_node):
    node = new_node()
    shutil.copytree(original, node.folder)
    return node


def fsck(node, *flags):
    result = talus("fsck", "--data", node.folder, "--json", *flags)
    report = json.loads(result.stdout)
    assert result.returncode == (0 if report["clean"] else 3), result.stderr
    return report


def findings(report):
    return {row["key"] for row in report["damaged"]}, {row["kind"] for row in report["problems"]}


def set_count(folder, chunk, count, queued=b"\0"):
    Rows(folder).change(
        COUNT, name_of(chunk), lambda row: bytes([1, count]) + queued + row[-STAMP_BYTES:]
    )


def garble(row):
    return b"\x07" + row[1:]


def flip_header(folder):
    pack, offset = find_in_packs(folder, OWN)
    flip(pack, offset - 20)


def cut_pack(folder):
    pack, offset = find_in_packs(folder, LARGE)
    os.truncate(pack, offset + MIB)


def queue_a_live_chunk(folder):
    key, value = Rows(folder).find(QUEUE)
    Rows(folder).put(key[:-32] + name_of(OWN), value)


def grow_manifest(folder):
    Rows(folder).change(MANIFEST, b"own", lambda row: row[:1] + bytes([row[1] + 1]) + row[2:])


def flip_log(folder):
    flip(min((folder / "raft").glob("*.segment")), 200)


# What is done, the objects that must be named, and the kinds of the other problems.
# fmt: off
DAMAGE = {
    "rot in a shared chunk": (lambda f: rot(f, SHARED), {"shared", "shared too"}, set()),
    "rot in an old version": (lambda f: rot(f, OLD), {"versioned"}, set()),
    "rot in a part": (lambda f: rot(f, PART), {"parts"}, set()),
    "rot in an open upload": (lambda f: rot(f, OPEN), {"open"}, set()),
    "rot in a header": (flip_header, {"own"}, set()),
    "other bytes with good CRCs": (lambda f: forge(f, OWN), {"own"}, set()),
    "a pack cut short": (cut_pack, {"large"}, set()),
    "a lost pack": (lambda f: find_in_packs(f, OWN)[0].unlink(), ALL_CHUNKED, set()),
    "a count too low": (lambda f: set_count(f, SHARED, 1), {"shared", "shared too"}, {"count"}),
    "a count too high": (lambda f: set_count(f, OWN, 2), set(), {"count"}),
    "a lost count": (lambda f: Rows(f).delete(COUNT, name_of(OWN)), {"own"}, {"count"}),
    "a garbled count": (lambda f: Rows(f).change(COUNT, name_of(OWN), garble), set(), {"count"}),
    "a live count that claims an entry": (lambda f: set_count(f, OWN, 1, b"\5"), set(), {"queue"}),
    "a lost queue entry": (lambda f: Rows(f).delete(QUEUE), set(), {"queue"}),
    "a live chunk in the queue": (queue_a_live_chunk, set(), {"queue"}),
    "a lost chunkref": (lambda f: Rows(f).delete(CHUNKREF, b"large"), {"large"}, {"count"}),
    "a garbled chunkref": (
        lambda f: Rows(f).change(CHUNKREF, b"own", garble), {"own"}, {"row", "count"}),
    "a manifest of the wrong size": (grow_manifest, {"own"}, {"usage"}),
    "a lost manifest": (lambda f: Rows(f).delete(MANIFEST, b"own"), set(), {"unowned", "usage"}),
    "a garbled manifest": (
        lambda f: Rows(f).change(MANIFEST, b"own", garble), {"own"}, {"unowned", "usage"}),
    "a lost inline payload": (lambda f: Rows(f).delete(b"!s3|blob|", b"tiny"), {"tiny"}, set()),
    "a lost list of parts": (lambda f: Rows(f).delete(b"!s3|obj|layout|"), {"parts"}, set()),
    "a lost bucket": (lambda f: Rows(f).delete(b"!s3|bucket|meta|"), set(), {"unowned", "usage"}),
    "a garbled key": (lambda f: Rows(f).change(b"!s3|user|key|", b"", garble), set(), {"row"}),
    "a damaged log": (flip_log, set(), {"log"}),
    "a lost log": (lambda f: shutil.rmtree(f / "raft"), set(), {"log"}),
}
INDEX_DAMAGE = {
    "lost": lambda f: shutil.rmtree(f / "index"),
    "unreadable": lambda f: flip(next((f / "index").glob("MANIFEST-*")), 20),
    "a flipped bit": lambda f: flip(max((f / "index").glob("*.ldb"), key=os.path.getsize), 500),
    "a lost row": lambda f: Rows(f, "index").delete(b"!s3|chunkblob|", name_of(OWN)),
    "a lost extent": lambda f: Rows(f, "index").delete(b"!s3|extent|"),
    "without its floor": lambda f: (f / "packs" / "floor").unlink(),
}
# fmt: on


def test_a_whole_store_is_clean_and_stays_as_it_is(store, tmp_path):
    before = fingerprint(store.folder)
    (tmp_path / "scratch").mkdir()
    result = talus("fsck", "--data", store.folder, env={"TMPDIR": str(tmp_path / "scratch")})
    assert (result.returncode, result.stderr) == (0, "")
    assert "clean yes checked versions 8 " in " ".join(result.stdout.split())
    assert fingerprint(store.folder) == before
    assert not list((tmp_path / "scratch").iterdir())


@pytest.mark.parametrize("name", DAMAGE)
def test_damage_is_found_and_its_objects_are_named(store, name):
    damage, objects, kinds = DAMAGE[name]
    damage(store.folder)
    before = fingerprint(store.folder)
    assert findings(fsck(store)) == (objects, kinds)
    assert fingerprint(store.folder) == before


def test_a_lost_manifest_is_named(store):
    Rows(store.folder).delete(MANIFEST, b"own")
    assert "data/own has chunks" in talus("fsck", "--data", store.folder).stdout


def test_rot_in_the_metadata_is_found_and_the_rest_is_checked(store):
    table = max((store.folder / "meta").glob("*.ldb"), key=os.path.getsize)
    flip(table, table.read_bytes().index(name_of(OWN)[8:]))
    report = fsck(store)
    assert "row" in findings(report)[1]
    assert report["checked_bytes"] > len(LARGE)


def test_rot_in_garbage_harms_nothing(store):
    rot(store.folder, DEAD)
    report = fsck(store)
    assert (report["clean"], report["damaged_chunks"]) == (True, 1)


@pytest.mark.parametrize("name", INDEX_DAMAGE)
def test_repair_mends_the_index(store, name):
    INDEX_DAMAGE[name](store.folder)
    assert "index" in findings(fsck(store))[1]
    assert fsck(store, "--repair")["clean"]
    assert not list(store.folder.glob("index-*"))
    assert store.start().wire.read("/data/own") == OWN


def test_repair_keeps_damaged_bytes_from_collection(store):
    rot(store.folder, LARGE)
    report = fsck(store, "--repair")
    assert findings(report) == ({"large"}, set())
    assert os.path.isdir(report["old_index"])
    store.flags += ["--gc-grace", "0", "--orphan-grace", "0"]
    assert store.start().admin("gc", "run").returncode == 0
    store.stop()
    rot(store.folder, LARGE)
    assert fsck(store)["clean"]
    assert store.start().wire.read("/data/large") == LARGE


def test_writes_that_only_the_log_has_are_checked(store):
    newest = NOISE(3 * KIB)
    store.start().wire.ok("PUT", "/data/newest", newest)
    store.kill()
    max((store.folder / "meta").glob("*.log")).write_bytes(b"")
    assert fsck(store)["clean"]
    rot(store.folder, newest)
    assert findings(fsck(store)) == ({"newest"}, set())
    assert fsck(store, "--without-log")["clean"]


def test_tables_that_a_crash_left_unfinished_are_not_written_to(store):
    store.start().wire.ok("PUT", "/data/newest", b"x")
    store.kill()
    last = max(int(path.stem) for path in (store.folder / "meta").glob("0*"))
    for number in range(last + 1, last + 10):
        (store.folder / "meta" / f"{number:06}.ldb").write_bytes(b"unfinished")
    before = fingerprint(store.folder)
    assert fsck(store)["clean"]
    assert fingerprint(store.folder) == before


def test_a_file_that_cannot_be_read_is_a_problem(store):
    log = max((store.folder / "meta").glob("*.log"))
    log.unlink()
    # Not even root can read the start of it.
    log.symlink_to("/proc/self/mem")
    assert findings(fsck(store)) == (set(), {"log"})


def test_deletes_and_uploads_that_a_crash_cut_short_are_clean(store):
    store.start()
    with store.wire.begin("PUT", "/data/cut", None, {"content-length": str(64 * MIB)}) as upload:
        upload.sendall(NOISE(9 * MIB))
        wait_until(lambda: store.status()["gc"]["staging_uploads"], "a batch has committed")
        store.admin("bucket", "create", "other").check_returncode()
        store.wire.put_in_parts("/other/parts", [LARGE])
        store.admin("bucket", "delete", "other", "--force").check_returncode()
        store.kill()
    assert fsck(store)["clean"]


def test_a_member_needs_only_the_chunks_that_it_owns(cluster, rng):
    nodes = cluster.grow(3, "--copies", "2")
    objects = nodes[0].fill(rng, 30, 3 * KIB)
    cluster.await_copies(60)
    node = nodes[2]
    node.stop()
    assert fsck(node)["clean"]
    packs = b"".join(pack.read_bytes() for pack in node.packs())
    for pack in node.packs():
        pack.unlink()
    owned = {path.split("/")[2] for path, data in objects.items() if data in packs}
    assert findings(fsck(node)) == (owned, set())


def test_what_cannot_be_checked_is_a_failure(store, tmp_path):
    store.start()
    for folder, reason in [(store.folder, "another process"), (tmp_path / "none", "No such file")]:
        result = talus("fsck", "--data", folder, "--json")
        assert (result.returncode, reason in json.loads(result.stdout)["message"]) == (1, True)
