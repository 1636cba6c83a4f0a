"""After `repack run`, no file of any node holds a deleted byte."""

import pytest
from node import KIB, MIB, wait_until
from stacking import NO_GRACE, assert_reads, files_with, images, numbered, repack, upload
from trail import audit, entries
from wire import response_on


@pytest.fixture(params=[1, 3])
def nodes(request, cluster):
    cluster.flags = NO_GRACE
    members = cluster.grow(request.param)
    for member in members:
        member.await_metric("talus_format_level", 2)
    members[0].make_bucket()
    return members


def holders(nodes, needle):
    return [path for node in nodes for path in files_with(node.folder, needle)]


def test_deleted_objects_of_every_size_leave_the_disk(nodes, rng):
    wire = nodes[0].patient
    sizes = [100, KIB, 2 * KIB, 20 * KIB, MIB]
    kept = {f"/data/kept-{size}": rng.randbytes(size) for size in sizes}
    gone = {f"/data/secret-name-{size}": rng.randbytes(size) for size in sizes}
    for (kept_path, kept_data), (path, data) in zip(kept.items(), gone.items()):
        wire.ok("PUT", kept_path, kept_data)
        wire.ok("PUT", path, data, headers={"x-amz-meta-note": "secret-note"})
    needles = [edge for data in gone.values() for edge in (data[:32], data[-32:])]
    needles += [b"secret-note", b"secret-name"]
    assert all(holders(nodes, needle) for needle in needles)

    for path in gone:
        wire.ok("DELETE", path)
    repack(nodes[-1])
    assert [needle for needle in needles if holders(nodes, needle)] == [b"secret-name"]

    # The audit trail alone keeps the names, until it is trimmed.
    audit(nodes[0], "set", "--max-age", "1s")
    wait_until(lambda: not entries(nodes[0]), "the trail is empty")
    repack(nodes[-1])
    assert holders(nodes, b"secret-name") == []
    assert_reads(wire, kept)


@pytest.mark.parametrize("number", [0, 1, 2])
def test_what_only_a_deleted_version_had_leaves_its_extent(nodes, rng, number):
    wire = nodes[0].patient
    versions = images(rng, 3, size=MIB)
    secret = rng.randbytes(200)
    versions[number] = versions[number][:5000] + secret + versions[number][5200:]
    objects = numbered(versions)
    upload(wire, objects)
    repack(nodes[0])
    assert {path.suffix for path in holders(nodes, secret[50:150])} == {".extent"}

    del objects[f"/data/{number:02}"]
    wire.ok("DELETE", f"/data/{number:02}")
    repack(nodes[0])
    assert holders(nodes, secret[50:150]) == []
    assert_reads(wire, objects)


def test_a_download_outlasts_the_deletion_of_its_object_and_a_run(new_node, rng):
    node = new_node(*NO_GRACE).start()
    node.wire.ok("PUT", "/data")
    old, new = images(rng, 2, size=24 * MIB, sectors=500)
    node.wire.ok("PUT", "/data/old", old)
    with node.wire.begin("GET", "/data/old") as connection:
        response = response_on(connection)
        beginning = response.read(MIB)
        node.wire.ok("PUT", "/data/new", new)
        repack(node)
        node.wire.ok("DELETE", "/data/old")
        result = node.admin("repack", "run")
        assert (result.returncode, "keeps some deleted bytes" in result.stderr) == (0, True)
        assert beginning + response.read() == old
