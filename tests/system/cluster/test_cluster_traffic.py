"""What passes between nodes."""

from cluster import CLUSTER_SECRET
from node import MIB

SENT = "talus_peer_sent_bytes_total"


def relayed_bytes(nodes):
    return sum(len(stream) for node in nodes for stream in node.relay.streams)


def test_a_relay_sees_no_content_key_or_secret(cluster, rng):
    first, second = cluster.grow(2, has_relay=True)
    assert [row["address"] for row in first.roster().values()] == [
        first.relay.address,
        second.relay.address,
    ]
    # All of them random, or compression alone would hide them.
    bucket, key, note = (f"{rng.getrandbits(128):x}" for _ in range(3))
    data = rng.randbytes(MIB)
    second.make_bucket(f"/{bucket}")
    second.put(f"/{bucket}/{key}", data, {"x-amz-meta-note": note})
    chunks = second.chunks()
    # It gets the metadata and the chunks by other calls than an upload makes.
    third = cluster.add(has_relay=True)
    cluster.await_copies(3 * chunks)
    assert third.read(f"/{bucket}/{key}") == data

    assert relayed_bytes(cluster.nodes) > 2 * MIB
    hidden = [text.encode() for text in [bucket, key, note, CLUSTER_SECRET]]
    hidden += [data[start:][:16] for start in range(0, MIB, MIB // 64)]
    for node in cluster.nodes:
        for stream in node.relay.streams:
            assert not any(text in stream for text in hidden)


def test_bytes_that_a_peer_has_are_not_sent_again(cluster, rng):
    nodes = first, second, third = cluster.grow(3, has_relay=True)
    data = rng.randbytes(4 * MIB)
    first.make_bucket()
    first.put("/data/original", data)
    cluster.await_copies(3 * first.chunks())
    # Repair brings what a slow peer has missed.
    repaired = sum(node.metric("talus_repair_fetched_bytes_total") for node in nodes)
    assert first.metric(SENT) + repaired >= 2 * len(data)
    assert first.metric(SENT) >= len(data)
    assert second.metric(SENT) == third.metric(SENT) == 0

    sent = first.metric(SENT)
    relayed = relayed_bytes(nodes)
    for node in nodes:
        node.put("/data/again", data)
    assert [node.metric(SENT) for node in nodes] == [sent, 0, 0]
    assert relayed_bytes(nodes) - relayed < MIB

    middle = len(data) // 2
    second.put("/data/edited", data[:middle] + b"inserted" + data[middle:])
    assert 0 < second.metric(SENT) < len(data) / 2
