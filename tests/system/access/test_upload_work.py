"""An upload costs the same work whether or not somebody has stored its bytes, so that its time
does not confirm a guess. Only root takes the short way."""

import pytest
from access import Caller
from cluster import PatientWire
from forms import form_body, post, sign_form
from node import KIB, MIB, wait_until
from sealing import WITH_MASTER_KEY

ENCRYPTED = {"x-amz-server-side-encryption": "AES256"}


def put(wire, key, data):
    wire.ok("PUT", f"/data/{key}", data)


def put_encrypted(wire, key, data):
    wire.ok("PUT", f"/data/{key}", data, headers=ENCRYPTED)


def put_part(wire, key, data):
    wire.put_in_parts(f"/data/{key}", [data])


def put_by_form(wire, key, data):
    assert post(wire, "data", form_body(sign_form(wire, "data", {"key": key}), data)).status == 204


def put_by_link(wire, key, data):
    assert wire.send("PUT", wire.presign("PUT", f"/data/{key}"), body=data).status == 200


def make_tenant(node):
    node.wire.ok("PUT", "/data")
    tenant = Caller(node, "tenant")
    granted = node.admin("bucket", "allow", "data", tenant.name, "read-write")
    assert granted.returncode == 0, granted.stderr
    return tenant.wire


@pytest.fixture
def lone(new_node):
    node = new_node("--gc-interval", "1h", env=WITH_MASTER_KEY).start()
    node.tenant = make_tenant(node)
    return node


def written_bytes(node):
    """The zeros that pad a direct write vary, and so does cleaning, which only makes zeros."""
    contents = [pack.read_bytes() for pack in node.packs()]
    return sum(len(content) - content.count(0) for content in contents)


def work_of(node, upload, *arguments):
    before = written_bytes(node)
    upload(*arguments)
    return written_bytes(node) - before


def samples(rng):
    for size in [2 * KIB, 300 * KIB, 5 * MIB]:
        yield rng.randbytes(size)
        yield rng.randbytes(size // 2).hex().encode()


@pytest.mark.parametrize("upload", [put, put_encrypted, put_part, put_by_form, put_by_link])
def test_stored_bytes_are_compressed_and_written_like_new_ones(lone, rng, upload):
    for data in samples(rng):
        new = work_of(lone, upload, lone.wire, "secret", data)
        stored_bytes = lone.status()["stored_bytes"]
        assert work_of(lone, upload, lone.tenant, "guess", data) == pytest.approx(new, rel=0.01)
        assert lone.status()["stored_bytes"] == stored_bytes
        assert lone.wire.read("/data/secret") == lone.tenant.read("/data/guess") == data


def test_a_copy_that_encrypts_is_an_upload_too(lone, rng):
    data = rng.randbytes(MIB)
    new = work_of(lone, put_encrypted, lone.wire, "secret", data)
    put(lone.tenant, "guess", data)
    headers = ENCRYPTED | {"x-amz-copy-source": "/data/guess"}
    copied = work_of(lone, lambda: lone.tenant.ok("PUT", "/data/copy", headers=headers))
    assert copied == pytest.approx(new, rel=0.01)


def test_the_stored_copy_is_not_read(lone, rng):
    data = rng.randbytes(MIB)
    put(lone.wire, "secret", data)
    (pack,) = lone.packs()
    with open(pack, "r+b") as file:
        file.write(bytes(MIB))
    put(lone.tenant, "guess", data)
    assert "cannot be used again" not in lone.log
    assert lone.wire.read("/data/secret") == data


def test_root_takes_the_short_way_but_not_those_who_get_its_links(lone, rng):
    data = rng.randbytes(MIB)
    new = work_of(lone, put, lone.tenant, "first", data)
    assert work_of(lone, put, lone.wire, "again", data) < 2 * KIB
    assert work_of(lone, put_part, lone.wire, "again", data) < 2 * KIB
    assert work_of(lone, put_by_link, lone.wire, "again", data) == pytest.approx(new, rel=0.01)
    assert work_of(lone, put_by_form, lone.wire, "again", data) == pytest.approx(new, rel=0.01)


def test_duplicates_go_without_waiting_for_a_sweep(lone, rng):
    data = rng.randbytes(8 * MIB)
    for number in range(12):
        put(lone.tenant, number, data)
    wait_until(lambda: lone.pack_bytes() < len(data) + 33 * MIB, "most duplicates are gone", 50)
    assert lone.admin("gc", "run").returncode == 0
    assert lone.pack_bytes() < 1.02 * len(data)
    assert lone.metrics()["talus_deduplicated_bytes_total"] == 11 * len(data)
    lone.kill()
    assert lone.start().wire.read("/data/0") == data


@pytest.mark.parametrize("size", [4 * KIB, 3 * MIB])
def test_stored_bytes_are_sent_to_their_owners_and_written_there(cluster, rng, size):
    # Of two nodes both must take every chunk, however slow one is.
    nodes = first, second = cluster.grow(2, "--gc-interval", "1h")
    tenant = PatientWire(**vars(make_tenant(first)))
    data = rng.randbytes(size)
    second.put("/data/secret", data)
    stored_bytes = first.status()["stored_bytes"]
    before = [written_bytes(node) for node in nodes]
    put(tenant, "guess", data)
    assert first.metric("talus_peer_sent_bytes_total") >= size
    for node, bytes_before in zip(nodes, before):
        assert written_bytes(node) - bytes_before > 0.98 * size
        assert node.status()["stored_bytes"] == stored_bytes
        assert node.command("gc", "run").returncode == 0
        assert node.pack_bytes() < 1.02 * size + 16 * KIB
        assert node.read("/data/secret") == data
