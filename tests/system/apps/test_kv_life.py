"""Databases as operators run them: commands, queues, clusters and faults."""

import base64
import json
import signal
import time

from channels import CHANNEL_FLAGS, Channel, Receiver
from cluster import in_parallel
from kv import KV_FLAGS, SET, TOKEN, V8, create_database, mutation, open_database, pack, pages_in
from node import wait_until


def test_a_database_is_created_listed_and_deleted_with_all_its_rows(new_node):
    node = new_node(*KV_FLAGS).start()
    token = json.loads(node.admin("kv", "create", "app", "--json").stdout)["token"]
    node.admin("channel", "create", "plain").check_returncode()
    db = open_database(node, "app", token)
    later_ms = int(time.time() + 3600) * 1000
    for batch in range(3):
        db.write(*(mutation(SET, b"%d %d" % (batch, key), b"v", later_ms) for key in range(999)))
    db.write(enqueues=[pack(b"late", later_ms)])
    node.kill()
    assert len(open_database(node.start(), "app", token).scan()) == 1000
    assert [
        row["name"] for row in json.loads(node.admin("kv", "list", "--json").stdout)["databases"]
    ] == ["app"]
    for words, reason in [
        (["kv", "delete", "app"], "still holds keys"),
        (["channel", "delete", "app", "--force"], "belongs to a database"),
        (["channel", "set", "app", "--public"], "cannot be public"),
        (["kv", "delete", "plain", "--force"], "No database"),
        (["kv", "create", "plain"], "exists"),
    ]:
        assert reason in node.admin(*words).stderr
    node.admin("kv", "delete", "app", "--force").check_returncode()
    node.admin("kv", "create", "app", "--token", TOKEN).check_returncode()
    assert open_database(node, "app").scan() == []
    node.admin("kv", "delete", "app").check_returncode()
    node.admin("channel", "delete", "plain").check_returncode()
    assert token not in node.log
    node.assert_ends_empty()


def test_of_a_write_and_a_delete_without_force_one_fails(node):
    for round in range(20):
        db = create_database(node)
        steps = [
            lambda: db.try_write(mutation(SET, b"k", b"v")),
            lambda: node.admin_wire.call("DELETE", f"/admin/kv/{db.name}"),
        ]
        statuses = [reply.status for reply in in_parallel(lambda step: step(), steps)]
        assert statuses in ([200, 409], [404, 200]), round


def test_a_key_that_is_set_all_the_time_holds_up_no_expiry(node):
    db = create_database(node)
    db.write(mutation(SET, b"quiet", b"", int(time.time() * 1000) + 300))

    def keep_setting(_):
        wait_until(
            lambda: db.write(mutation(SET, b"hot", b"", 1)) and not db.get(b"quiet"), "it expires"
        )

    in_parallel(keep_setting, range(8))


def test_a_new_token_ends_the_old_ones_watches(node):
    db = create_database(node)
    with db.watch(b"k") as watch:
        assert watch.next_change() == [None]
        node.admin("channel", "set", db.name, "--token", "newer").check_returncode()
        open_database(node, db.name, "newer").write(mutation(SET, b"k", b"secret"))
        assert watch.next_change() is None
    assert db.try_read().status == 401


def test_enqueues_reach_the_channel_once_they_are_due(node):
    db = create_database(node)
    channel = Channel(node, db.name, TOKEN)
    due_ms = int(time.time() * 1000) + 500
    db.write(enqueues=[pack(b"never", due_ms + 10**9), pack(b"\xfflater", due_ms), pack(b"now")])
    assert channel.read("one") == [base64.b64encode(b"now").decode()]
    wait_until(lambda: channel.count() == 2, "the second is due")
    reply = channel.get("many 9")
    assert base64.b64decode(json.loads(reply.body)["messages"][1]) == b"\xfflater"
    assert int(reply.headers["newque-response-last-ts"]) >= due_ms * 10**6
    assert channel.post("forged").status == 400


def test_a_webhook_follows_a_messages_schedule_and_then_gives_it_up(node):
    db = create_database(node)
    with Receiver() as receiver:
        receiver.answer = lambda body: 500 if body == b"bad" or len(receiver.requests) == 1 else 200
        node.admin("channel", "attach", db.name, receiver.url).check_returncode()
        messages = [
            (b"flaky", [b"unused"], [1]),
            (b"bad", [b"one", b"two"], [1, 0]),
            (b"good", [], []),
        ]
        db.write(
            enqueues=[pack(payload, 0, keys, schedule) for payload, keys, schedule in messages]
        )
        wait_until(lambda: "good" in receiver.taken, "the last is delivered")
    assert [body for _, body in receiver.requests] == [b"flaky"] * 2 + [b"bad"] * 3 + [b"good"]
    assert [entry[:3] for entry in db.scan()] == [(b"one", b"bad", V8), (b"two", b"bad", V8)]


def test_a_watcher_on_one_node_sees_a_write_on_another(cluster):
    nodes = cluster.grow(3, *KV_FLAGS, *CHANNEL_FLAGS)
    name = create_database(nodes[0]).name
    writer, watcher = (open_database(node, name) for node in cluster.others(cluster.leader()))
    wait_until(lambda: watcher.try_read().status == 200, "the node has a leader")
    with watcher.watch(b"k") as watch:
        assert watch.next_change() == [None]
        wait_until(lambda: writer.try_write(mutation(SET, b"k", b"v")).status == 200, "it commits")
        assert watch.next_change()[0].data == b"v"

        for node in cluster.nodes:
            if open_database(node, name).wire.address != watcher.wire.address:
                node.kill()
        while watch.next_change():
            continue
    assert watcher.try_read().status == watcher.try_write(mutation(SET, b"k", b"")).status == 503
    (page,) = pages_in(watcher.try_read((b"k", b"l", 1), endpoint="/eventual"))
    assert page[0].data == b"v"


def test_a_write_that_may_have_committed_gets_no_5xx(cluster):
    nodes = cluster.grow(3, *KV_FLAGS)
    name = create_database(nodes[0]).name
    leader = cluster.leader()
    db = open_database(leader, name)
    body = pack([], [mutation(SET, b"k", b"v")])
    headers = db.headers | {
        "host": "test",
        "content-length": str(len(body)),
        "expect": "100-continue",
    }
    with db.wire.open_socket() as connection, connection.makefile("rb") as answer:
        lines = [f"POST /{name}/atomic_write HTTP/1.1", *map(": ".join, headers.items()), "", ""]
        connection.sendall("\r\n".join(lines).encode())
        assert answer.readline().split()[1] == b"100" and answer.readline() == b"\r\n"
        for node in cluster.others(leader):
            node.process.send_signal(signal.SIGSTOP)
        try:
            connection.sendall(body)
            assert answer.readline().split()[1] == b"409"
            assert b"The outcome is unknown" in answer.read1()
        finally:
            for node in cluster.others(leader):
                node.process.send_signal(signal.SIGCONT)
