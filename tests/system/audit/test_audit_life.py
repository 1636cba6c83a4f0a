"""The audit trail's limits and its channel, and what it survives."""

import json
import threading

import pytest
from backups import back_up, restore
from channels import CHANNEL_FLAGS, Channel, create_channel
from identities import command
from node import MIB, talus, wait_until
from sites import new_bucket, root_client
from trail import audit, delete_each, entries, fields, parts


@pytest.fixture
def store(new_node):
    made = new_node(*CHANNEL_FLAGS).start()
    new_bucket(root_client(made), "data")
    return made


def flood(wire, batches):
    """Each batch adds about half a MiB to the trail. Returns the keys."""
    keys = [f"{number:0900}" for number in range(batches * 500)]
    for first in range(0, len(keys), 500):
        delete_each(wire, "data", keys[first : first + 500])
    return keys


def await_trimmed(node):
    def within_limits():
        found = parts(node)
        return all(part["bytes"] <= part["max_bytes"] for part in found.values()) and found

    return wait_until(within_limits, "the trail is trimmed")


def messages(channel):
    found, mode = [], "after_ts 0"
    while (reply := channel.get(mode)).status == 200 and json.loads(reply.body)["messages"]:
        found += map(json.loads, json.loads(reply.body)["messages"])
        mode = f"after_id {reply.headers['newque-response-last-id']}"
    return found


def test_a_flood_of_objects_pushes_out_only_its_own_oldest(store):
    command(store, "user", "create", "ann")
    assert audit(store, "status")["max_bytes"] == 256 * MIB
    audit(store, "set", "--max-size", "1MiB")
    rare = entries(store)
    keys = flood(store.wire, 4)
    held = await_trimmed(store)
    assert sum(part["max_bytes"] for part in held.values()) == MIB

    objects = held["objects"]
    assert objects["bytes"] > objects["max_bytes"] - objects["bytes"] / objects["entries"]
    found = entries(store)
    assert found[: len(rare)] == rare
    assert [entry["key"] for entry in found[len(rare) :]] == keys[objects["trimmed_entries"] :]
    assert objects["oldest"] == found[len(rare)]["time"]
    assert objects["oldest"] in store.admin("audit", "--user", "nobody").stdout
    metrics = store.metrics()
    for name in ["entries", "bytes", "max_bytes"]:
        assert metrics[f'talus_audit_{name}{{part="objects"}}'] == objects[name]
    store.stop()
    tails_floor_and_settings = 3 + 1 + 1
    assert store.census()["!audit|trail|"] == len(found) + tails_floor_and_settings
    assert talus("fsck", "--data", store.folder).returncode == 0


def test_a_channel_gets_every_entry_once_and_in_order_whatever_is_trimmed(store):
    channel = create_channel(store)
    audit(store, "set", "--max-size", "1MiB", "--channel", channel.name)
    keys = flood(store.wire, 4)
    store.kill()
    store.start()
    command(store, "user", "create", "ann")
    store.wire.ok("PUT", "/data/last")
    assert "goes to the channel" in store.admin("channel", "delete", channel.name).stderr
    assert await_trimmed(store)["objects"]["trimmed_entries"] > 0
    assert audit(store, "set", "--channel", "none")["channel"] is None
    kept = entries(store, "--limit", 100)
    store.wire.ok("PUT", "/data/unsent")

    sent = messages(Channel(store, channel.name))
    assert [message["key"] or message["operation"] for message in sent] == [
        "admin:audit/set",
        *keys,
        "admin:users/create",
        "last",
        "admin:audit/set",
    ]
    assert sent[-100:] == kept


def test_a_channel_is_changed_only_by_leaving_or_deleting_it(store):
    first, second = create_channel(store), create_channel(store)
    audit(store, "set", "--channel", first.name)
    assert "--channel none" in store.admin("audit", "set", "--channel", second.name).stderr
    command(store, "channel", "delete", first.name, "--force")
    command(store, "channel", "create", first.name)
    assert audit(store, "status")["channel"] is None
    audit(store, "set", "--channel", second.name)
    wait_until(lambda: store.metrics()["talus_audit_unsent_entries"] == 0, "all is sent")
    assert fields(messages(second), "detail") == [(f"channel={second.name}",)]


def test_after_a_kill_the_trail_names_exactly_the_objects_that_exist(store):
    acknowledged = []

    def write(name):
        for number in range(200):
            try:
                store.wire.ok("PUT", f"/data/{name}-{number}", b"data")
            except Exception:
                return
            acknowledged.append(f"{name}-{number}")

    writers = [threading.Thread(target=write, args=[name]) for name in "abcd"]
    for writer in writers:
        writer.start()
    wait_until(lambda: len(acknowledged) > 100, "writes go on")
    store.kill()
    for writer in writers:
        writer.join()
    stored = store.start().wire.ok("GET", "/data").texts("Contents/Key")
    assert set(acknowledged) <= set(stored)
    assert sorted(entry["key"] for entry in entries(store, "--prefix", "")) == stored


def test_a_full_disk_records_deletes_and_a_read_only_node_searches(store):
    store.wire.ok("PUT", "/data/key")
    store.restart("--disk-reserve", "900TB")
    assert store.wire.call("PUT", "/data/key").status == 507
    store.wire.ok("DELETE", "/data/key")
    audit(store, "set", "--max-size", "1MiB")
    store.restart("--read-only")
    assert fields(entries(store, "--key", "key"), "effect") == [("created",), ("marker-added",)]


def test_a_restore_keeps_the_trail_and_its_age_limit_empties_it(store, new_node, tmp_path):
    store.wire.ok("PUT", "/data/key")
    audit(store, "set", "--max-age", "30d")
    back_up(store, tmp_path / "backups")
    restored = new_node()
    restore(tmp_path / "backups", restored)
    assert entries(restored.start()) == entries(store)
    command(restored, "resume")
    assert fields(entries(restored, "--limit", 1), "operation") == [("admin:resume",)]
    audit(restored, "set", "--max-age", "1s")
    wait_until(lambda: not entries(restored), "all entries are too old")
    assert [part["oldest"] for part in parts(restored).values()] == [None] * 3


def test_at_format_1_nothing_is_written_and_the_command_says_why(new_node):
    node = new_node("--hold-format").start()
    node.wire.ok("PUT", "/data")
    node.wire.ok("PUT", "/data/key")
    command(node, "user", "create", "ann", "--can-create-buckets")
    for words in [[], ["status"], ["set", "--max-age", "1d"]]:
        assert "The audit trail needs format 2" in node.admin("audit", *words).stderr
    node.stop()
    assert "!audit|trail|" not in node.census()


def test_a_cluster_has_one_trail_which_outlasts_its_leader(cluster):
    cluster.flags = [*cluster.flags, *CHANNEL_FLAGS]
    nodes = cluster.grow(3)
    for node in nodes:
        node.await_metric("talus_format_level", 2)
    nodes[0].make_bucket()
    channel = create_channel(nodes[1])
    audit(cluster.follower(), "set", "--channel", channel.name)
    for number, node in enumerate(nodes):
        node.put(f"/data/{number}", b"data")
    cluster.kill(cluster.leader())
    first, second = cluster.running()
    first.call("DELETE", "/data/0")
    found = entries(second, "--prefix", "")
    created = [(key, "created") for key in "012"]
    assert fields(found, "key", "effect") == [*created, ("0", "deleted")]
    wait_until(lambda: audit(first, "status")["unsent_entries"] == 0, "all is sent")
    assert messages(Channel(first, channel.name))[1:] == found
