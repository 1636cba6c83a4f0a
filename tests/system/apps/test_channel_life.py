"""What channels have beyond Newque: commands, retention, long polls and replication."""

import contextlib
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from channels import CHANNEL_FLAGS, TOKEN, Channel, create_channel, refusal_of, rules_xml
from cluster import in_parallel
from node import KIB, ROOT, clean_environment, wait_until

WAIT = {"newque-wait": "60"}


def listed(node, name):
    rows = json.loads(node.admin("channel", "list", "--json").stdout)["channels"]
    return next((row for row in rows if row["name"] == name), None)


def cursors_of(reply):
    return [
        f"after_{kind} {reply.headers[f'newque-response-last-{kind}']}" for kind in ["id", "ts"]
    ]


def test_a_channel_is_created_listed_changed_and_deleted(new_node):
    node = new_node(*CHANNEL_FLAGS).start()
    created = node.admin(
        "channel", "create", "Jobs_1.x", "--max-age", "7d", "--separator", r"\t", "--json"
    )
    token = json.loads(created.stdout)["token"]
    channel = Channel(node, "Jobs_1.x", token)
    channel.write("a", "b", ids=["1", "2"])
    row = listed(node, channel.name)
    assert (row["messages"], row["max_age_seconds"], row["separator"]) == (2, 604800, "\t")
    assert node.metrics()['talus_channel_messages{channel="Jobs_1.x"}'] == 2

    assert (
        node.admin("channel", "set", channel.name, "--token", TOKEN, "--max-age", "none").returncode
        == 0
    )
    assert channel.get("one").status == 401
    channel = Channel(node, channel.name)
    assert (channel.read(), listed(node, channel.name)["max_age_seconds"]) == (["a", "b"], None)
    assert token not in node.log + node.admin("channel", "list").stdout

    assert "holds messages: 2. --force" in node.admin("channel", "delete", channel.name).stderr
    assert node.admin("channel", "delete", channel.name, "--force").returncode == 0
    for _ in range(2):
        assert node.admin("channel", "create", channel.name, "--token", TOKEN).returncode == 0
    assert "exists" in node.admin("channel", "create", channel.name, "--public").stderr
    assert (channel.read(), channel.write("c", ids=["1"])) == ([], 1)
    channel.call("DELETE")
    assert node.admin("channel", "delete", channel.name).returncode == 0
    node.assert_ends_empty()


@pytest.mark.parametrize(
    "words, reason",
    [
        (["create", "a/b"], "letters, digits"),
        (["create", "health"], "taken by a route"),
        (["create", "a", "--public", "--token", "t"], "has no token"),
        (["create", "a", "--token", "a b"], "no blank"),
        (["create", "a", "--owner", "nobody"], "No user"),
        (["create", "a", "--format", "xml"], "json, plaintext or none"),
        (["create", "a", "--separator", ""], "1 to 64 bytes"),
        (["create", "a", "--max-size", "5"], "--max-size"),
        (["create", "a", "--acknowledgement", "never"], "saved or instant"),
        (["set", "a", "--only-once"], "does not take --only-once"),
        (["set", "a", "--public"], "No channel"),
    ],
)
def test_bad_settings_are_refused(node, words, reason):
    result = node.admin("channel", *words)
    assert result.returncode != 0 and reason in result.stderr
    assert listed(node, "a") is None


def test_a_cursor_does_not_pass_to_a_later_channel_of_the_name(node):
    channel = create_channel(node)
    channel.write("read", "unread")
    stale = cursors_of(channel.get("one"))
    node.admin("channel", "delete", channel.name, "--force").check_returncode()
    node.admin("channel", "create", channel.name, "--token", TOKEN).check_returncode()
    channel.write("first", "second")
    for mode in stale:
        status, message = refusal_of(channel.get(mode))
        assert (status, "cursor has expired" in message) == (400, True)
    for mode in cursors_of(channel.get("one")):
        assert channel.read(mode) == ["second"]


def test_the_oldest_go_when_it_is_too_large_and_a_cursor_behind_them_is_told(node):
    channel = create_channel(node, "--max-size", "10KiB")
    channel.write("first")
    channel.write("named", ids=["name"])
    stale = cursors_of(channel.get("one")) + ["after_id name"]
    messages = [f"{number:02}" * (KIB // 2) for number in range(20)]
    channel.write(*messages)
    wait_until(lambda: channel.count() == 9, "the surplus is gone")
    assert channel.read() == channel.read("many 20") == messages[-9:]
    for mode in stale:
        status, message = refusal_of(channel.get(mode))
        assert (status, "cursor has expired" in message) == (400, True)


@pytest.mark.parametrize("fields", [{}, {"ids": ["1", "2"]}])
def test_a_cursor_that_has_missed_nothing_outlives_its_message(node, fields):
    channel = create_channel(node)
    channel.write("a", "b", **fields)
    cursors = cursors_of(channel.get("many 2"))
    node.admin("channel", "set", channel.name, "--max-age", "1s").check_returncode()
    wait_until(lambda: channel.count() == 0, "they have aged")
    node.admin("channel", "set", channel.name, "--max-age", "1d").check_returncode()
    channel.write("c")
    assert [channel.read(mode) for mode in cursors] == [["c"], ["c"]]


def test_a_long_poll_ends_with_a_message_a_timeout_a_delete_or_a_stop(new_node):
    node = new_node(*CHANNEL_FLAGS).start()
    fed, deleted, silent = (create_channel(node) for _ in range(3))
    with ThreadPoolExecutor() as pool:
        polls = [pool.submit(each.get, "after_ts 0", WAIT) for each in [fed, deleted, silent]]
        assert silent.read("one", {"newque-wait": "1"}) == []
        assert not any(poll.done() for poll in polls)
        fed.write("a")
        assert json.loads(polls[0].result().body)["messages"] == ["a"]
        node.admin("channel", "delete", deleted.name).check_returncode()
        assert refusal_of(polls[1].result())[0] == 400
        assert "0 to 60" in refusal_of(silent.get("one", {"newque-wait": "61"}))[1]
        node.stop()
        assert json.loads(polls[2].result().body)["messages"] == []


def test_a_poll_whose_client_has_left_consumes_nothing_and_a_new_token_ends_one(node):
    channel = create_channel(node, "--only-once")
    headers = WAIT | {"newque-mode": "many 9"}
    with contextlib.closing(channel.wire.connect()) as outdated:
        outdated.request("GET", f"/v1/{channel.name}", headers=headers | channel.headers)
        node.admin("channel", "set", channel.name, "--token", "newer").check_returncode()
        assert outdated.getresponse().status == 401
    channel = Channel(node, channel.name, "newer")
    with contextlib.closing(channel.wire.connect()) as left:
        left.request("GET", f"/v1/{channel.name}", headers=headers | channel.headers)
        assert channel.read("one", {"newque-wait": "1"}) == []
    channel.write("a", "b", "c", ids=list("ABC"))
    assert channel.read("one") == ["a"]
    assert channel.read("after_id A", {"newque-read-max": "1"}) == ["b"]
    assert channel.read("after_id B") == ["c"]


def test_a_follower_catches_up_on_more_large_writes_than_a_frame_holds(cluster):
    nodes = cluster.grow(3, *CHANNEL_FLAGS, "--log-retention", "1GiB")
    name = create_channel(nodes[0], "--format", "plaintext").name
    behind = cluster.follower()
    cluster.kill(behind)
    channel = Channel(cluster.leader(), name)
    body = b"\n".join([bytes(1000 * KIB)] * 4)
    for number in range(20):
        headers = {"newque-mode": "atomic", "newque-msg-id": str(number)}
        wait_until(lambda: channel.call("POST", headers, body).status == 201, "it is written")
    behind.start().await_metric(f'talus_channel_messages{{channel="{name}"}}', 20)
    assert len(cluster.running()) == 3


def test_racing_writers_save_an_id_once_and_racing_readers_take_a_message_once(node):
    channel = create_channel(node, "--only-once")
    ids = [str(number) for number in range(40)]
    assert sum(in_parallel(lambda id: channel.write(id, ids=[id]), sorted(ids * 4))) == 40
    pages = in_parallel(lambda _: channel.read("many 2"), range(24))
    assert sorted(sum(pages, [])) == sorted(ids)


def test_messages_are_replicated_and_survive_the_leader(cluster):
    nodes = cluster.grow(3, *CHANNEL_FLAGS)
    name = create_channel(nodes[0]).name
    leader = cluster.leader()
    writer, reader = (Channel(node, name) for node in cluster.others(leader))

    def write(text):
        wait_until(lambda: writer.post(text, ids=[text]).status == 201, "a write is confirmed")

    with ThreadPoolExecutor() as pool:
        poll = pool.submit(wait_until, lambda: reader.get("one", WAIT).status == 200, "a poll ends")
        write("a")
        poll.result()
    cluster.kill(leader)
    write("b")
    reply = wait_until(lambda: (got := reader.get("many 9")).status == 200 and got, "it is read")
    assert json.loads(reply.body)["messages"] == ["a", "b"]
    cluster.running()[0].kill()
    survivor = Channel(cluster.running()[0], name)
    assert refusal_of(survivor.get("one"))[0] == 503
    assert refusal_of(survivor.wire.send("GET", "/v1/health"))[0] == 500


def test_the_consumer_in_the_docs_works_as_pasted(node, bucket):
    channel = create_channel(node)
    node.wire.ok("PUT", f"/{bucket}", rules_xml(channel.name), {"notification": ""})
    program = re.search(r"```python\n(.*?)```", (ROOT / "docs/events.md").read_text(), re.S)[1]
    assert len(program.splitlines()) <= 10
    env = {
        "CHANNEL_URL": f"http://{channel.wire.address}/v1/{channel.name}",
        "CHANNEL_TOKEN": TOKEN,
    }
    with subprocess.Popen(
        [sys.executable, "-u", "-c", program], env=clean_environment() | env, stdout=subprocess.PIPE
    ) as consumer:
        try:
            for key in ["one", "twö 2"]:
                node.wire.ok("PUT", f"/{bucket}/{key}", b"x")
                assert consumer.stdout.readline().decode() == f"ObjectCreated:Put {key}\n"
        finally:
            consumer.kill()


def test_a_size_that_is_too_small_is_told_the_least(node):
    refused = node.admin("channel", "create", "tiny", "--max-size", "100b")
    assert (refused.returncode, "at least 1KiB" in refused.stderr) == (2, True)
