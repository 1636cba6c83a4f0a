"""What encryption leaves on the disk, and what a node does without the right master key."""

import hashlib

from channels import CHANNEL_FLAGS, create_channel, rules_xml
from node import FAST_GC, KIB, MIB
from sealing import (
    MASTER,
    MASTER_KEY,
    MINE,
    PLAIN,
    THEIRS,
    WITH_MASTER_KEY,
    customer,
    put_default,
    put_in_parts,
    read,
)
from wire import DIGESTS, checksum, encode

WRONG_KEY = {"TALUS_MASTER_KEY": "00" * 32}


def start(new_node, *flags):
    node = new_node("--behind-tls-proxy", *flags, env=WITH_MASTER_KEY).start()
    node.wire.ok("PUT", "/data")
    return node


def samples(data):
    """Several, since a block's edge may split one."""
    return [data[at : at + 16] for at in range(0, len(data) - 16, len(data) // 4)]


def forms(secret):
    return [secret, secret.hex().encode(), encode(secret).encode()]


def everything_stored(node):
    files = [file for file in node.folder.rglob("*") if file.is_file()]
    return b"".join(file.read_bytes() for file in files) + node.log.encode()


def test_no_plaintext_key_or_hidden_digest_is_stored(new_node, rng):
    node = start(new_node, *CHANNEL_FLAGS)
    node.wire.ok("PUT", "/data", rules_xml(create_channel(node).name), {"notification": ""})
    secrets, controls = [], []
    for mode in PLAIN, MASTER, MINE:
        path = f"/data/{mode.name}"
        bodies = [rng.randbytes(size) for size in (100, 300 * KIB, 200 * KIB)]
        for data in bodies[:2]:
            summed = {"x-amz-checksum-sha256": checksum("sha256", data)}
            node.wire.ok("PUT", f"{path}{len(data)}", data, headers=mode.write | summed)
            copied = mode.as_source | {"x-amz-copy-source": f"{path}{len(data)}"}
            node.wire.ok("PUT", f"{path}{len(data)}-copy", headers=copied | mode.write)
        put_in_parts(node.wire, path, bodies[2:], mode, {"x-amz-checksum-algorithm": "SHA256"})
        for data in bodies:
            found = [samples(data), [DIGESTS["sha256"](data)], forms(DIGESTS["md5"](data))]
            (controls if mode is PLAIN else secrets).extend(found)
        of_parts = DIGESTS["md5"](DIGESTS["md5"](bodies[2]))
        (controls if mode is PLAIN else secrets).append(forms(of_parts))
        unsummed = [rng.randbytes(100), rng.randbytes(100)]
        node.wire.ok("PUT", f"{path}-unsummed", unsummed[0], headers=mode.write)
        put_in_parts(node.wire, f"{path}-unsummed-parts", unsummed[1:], mode)
        for data in unsummed:
            (controls if mode is PLAIN else secrets).append([DIGESTS["crc64nvme"](data)])
        if mode.key:
            secrets += [forms(mode.key), forms(hashlib.md5(mode.key).digest())]
    assert node.wire.call("GET", "/data/mine", headers=THEIRS.read).status == 403
    secrets.append(forms(THEIRS.key))
    # The restart turns LevelDB's log into tables.
    for _ in range(2):
        node.stop()
        stored = everything_stored(node)
        assert all(any(needle in stored for needle in needles) for needles in controls)
        assert not any(needle in stored for needles in secrets for needle in needles)
        node.start()


def test_chunks_are_compressed_shared_under_one_key_and_collected(new_node, rng):
    node = start(new_node, *FAST_GC)
    data = rng.randbytes(MIB // 2).hex().encode()
    modes = [PLAIN, MASTER, MINE, THEIRS, customer("same-as-master", MASTER_KEY)]
    keys = []

    def chunks_after(key, body=None, headers=None):
        keys.append(f"/data/{key}")
        node.wire.ok("PUT", keys[-1], body, headers=headers)
        return node.status()["chunks"]

    each = chunks_after("first", data)
    for count, mode in enumerate(modes, 1):
        assert chunks_after(mode.name, data, mode.write) == count * each
        assert chunks_after(f"{mode.name}-again", data, mode.write) == count * each
        copied = mode.as_source | mode.write | {"x-amz-copy-source": f"/data/{mode.name}"}
        deduplicated = node.metrics()["talus_deduplicated_bytes_total"]
        assert chunks_after(f"{mode.name}-copy", None, copied) == count * each
        assert node.metrics()["talus_deduplicated_bytes_total"] == deduplicated
    stored = node.metrics()["talus_stored_bytes"]
    assert len(modes) * len(data) * 0.5 < stored < len(modes) * len(data) * 0.65
    assert 0 < chunks_after("shifted", b"x" + data, MINE.write) - len(modes) * each < each / 2
    chunks_after("inline", b"small", MINE.write)
    node.wire.put_part("/data/open", node.wire.create_upload("/data/open", MASTER.write), 1, data)
    for key in keys:
        node.wire.ok("DELETE", key)
    node.wire.ok("DELETE", "/data")
    node.assert_ends_empty()


def assert_refuses_master_key(wire, write_status):
    reads = [wire.call("GET", "/data/sealed")]
    reads.append(wire.call("PUT", "/data/new", headers={"x-amz-copy-source": "/data/sealed"}))
    writes = [wire.call("PUT", "/data/new", b"new", headers=MASTER.write)]
    writes.append(wire.call("POST", "/data/new", query={"uploads": ""}, headers=MASTER.write))
    writes.append(put_default(wire, "data"))
    assert [reply.status for reply in reads + writes] == [500] * 2 + [write_status] * 3
    assert all("TALUS_MASTER_KEY" in reply.text("Message") for reply in reads + writes)
    assert wire.call("GET", "/data/new").status == 404


def test_a_node_without_the_master_key_serves_all_else(new_node):
    node = start(new_node)
    for key, mode in ("sealed", MASTER), ("plain", PLAIN), ("mine", MINE):
        node.wire.ok("PUT", f"/data/{key}", b"data", headers=mode.write)
    upload = node.wire.create_upload("/data/open", MASTER.write)
    for change, write_status in (WRONG_KEY, 500), ({}, 501):
        del node.env["TALUS_MASTER_KEY"]
        node.env |= change
        node.restart()
        assert_refuses_master_key(node.wire, write_status)
        assert node.wire.put_part("/data/open", upload, 1, b"new").status == 500
        node.await_log("TALUS_MASTER_KEY")
        assert read(node.wire, "/data/plain", PLAIN) == b"data"
        assert read(node.wire, "/data/mine", MINE) == b"data"
    node.env |= WITH_MASTER_KEY
    node.restart()
    assert read(node.wire, "/data/sealed", MASTER) == b"data"


def test_a_cluster_keeps_to_one_master_key(cluster, rng):
    nodes = []
    for env in WITH_MASTER_KEY, WITH_MASTER_KEY, WRONG_KEY:
        nodes.append(cluster.new_node())
        nodes[-1].env |= env
        nodes[-1].start()
    data = rng.randbytes(300 * KIB)
    nodes[0].make_bucket()
    nodes[0].put("/data/sealed", data, MASTER.write)
    assert nodes[1].read("/data/sealed") == data
    assert_refuses_master_key(nodes[2].patient, 500)


def test_a_customers_key_needs_a_secure_connection(wire, old):
    copied = MINE.as_source | {"x-amz-copy-source": old}
    for reply in (
        wire.call("PUT", old, b"new", headers=MINE.write),
        wire.call("GET", old, headers=MINE.read),
        wire.call("PUT", f"{old}2", headers=copied),
    ):
        assert reply.error == (400, "InvalidArgument")
        assert "secure connection" in reply.text("Message")
