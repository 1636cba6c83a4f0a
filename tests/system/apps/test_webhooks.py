"""Delivering a channel to a webhook."""

import base64
import hmac
import json
import threading
import time

import pytest
from channels import CHANNEL_FLAGS, Channel, Receiver, create_channel, rules_xml
from node import KIB, wait_until


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server


def attach(node, channel, url, *flags):
    result = getattr(node, "command", node.admin)(
        "channel", "attach", channel.name, url, "--json", *flags
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["secret"]


def undelivered(node, channel):
    return node.metrics()[f'talus_channel_undelivered_messages{{channel="{channel.name}"}}']


def assert_signed(request, key):
    headers, body = request
    text = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    assert (
        headers["webhook-signature"]
        == "v1," + base64.b64encode(hmac.digest(key, text, "sha256")).decode()
    )
    assert abs(int(headers["webhook-timestamp"]) - time.time()) < 300


def test_old_and_new_messages_arrive_in_order_and_signed(node, bucket, receiver):
    channel = create_channel(node)
    channel.write("old", "", ids=["mine", "empty"])
    secret = attach(node, channel, f"{receiver.url}?key=hidden")
    channel.write("a", "b", atomic=True)
    node.wire.ok("PUT", f"/{bucket}", rules_xml(channel.name), {"notification": ""})
    node.wire.ok("PUT", f"/{bucket}/key")
    wait_until(lambda: undelivered(node, channel) == 0, "all are delivered")
    assert receiver.taken == channel.read() and len(receiver.taken) == 5
    for request in receiver.requests:
        assert_signed(request, base64.b64decode(secret.removeprefix("whsec_")))
    headers = [request[0] for request in receiver.requests]
    assert len({each["webhook-id"] for each in headers}) == 5
    assert (headers[0]["newque-msg-id"], headers[0]["newque-channel"]) == ("mine", channel.name)
    assert headers[-1]["content-type"] == "application/json"
    assert "hidden" not in node.log and secret not in node.log


@pytest.mark.parametrize("status", [500, 404, 307])
def test_a_refused_message_is_tried_again_and_holds_up_the_next(node, receiver, status):
    channel = create_channel(node)
    receiver.answer = lambda body: status if body == b"b" and len(receiver.requests) < 4 else 200
    channel.write("a", "b", "c", atomic=True)
    channel.write("d")
    attach(node, channel, receiver.url, "--secret", "a plain secret")
    wait_until(lambda: undelivered(node, channel) == 0, "all are delivered")
    assert b"".join(body for _, body in receiver.requests) == b"abbbcd"
    assert len({headers["webhook-id"] for headers, _ in receiver.requests}) == 4
    assert_signed(receiver.requests[0], b"a plain secret")


def test_retention_waits_for_the_webhook(node, receiver):
    channel, witness = create_channel(node), create_channel(node, "--max-age", "1s")
    receiver.answer = lambda body: 503
    attach(node, channel, receiver.url)
    node.admin(
        "channel", "set", channel.name, "--max-age", "1s", "--max-size", "1KiB"
    ).check_returncode()
    messages = [letter * KIB for letter in "abc"]
    channel.write(*messages)
    witness.write("as old")
    wait_until(lambda: witness.count() == 0, "retention has run")
    assert channel.count() == undelivered(node, channel) == 3
    receiver.answer = lambda body: 200
    wait_until(lambda: channel.count() == 0, "they are delivered, and go")
    assert receiver.taken == messages


def test_a_hung_webhook_holds_up_neither_others_nor_a_stop(new_node, receiver):
    node = new_node(*CHANNEL_FLAGS).start()
    hung, other = create_channel(node), create_channel(node)
    released = threading.Event()
    receiver.answer = lambda body: 200 if body != b"hung" or released.wait(120) else 500
    for channel, text in [(hung, "hung"), (other, "other")]:
        attach(node, channel, receiver.url)
        channel.write(text)
        wait_until(
            lambda: any(body == text.encode() for _, body in receiver.requests), "it arrives"
        )
    wait_until(lambda: undelivered(node, other) == 0, "the other is delivered")
    node.stop()
    released.set()
    node.start()
    wait_until(lambda: undelivered(node, hung) == 0, "it is delivered again")
    assert [body for _, body in receiver.requests] == [b"hung", b"other", b"hung"]


def test_a_webhook_that_is_attached_again_goes_on_where_it_was(node, receiver):
    channel = create_channel(node)
    attach(node, channel, receiver.url)
    channel.write("a")
    wait_until(lambda: undelivered(node, channel) == 0, "it is delivered")
    node.admin("channel", "detach", channel.name).check_returncode()
    channel.write("b")
    with Receiver() as second:
        attach(node, channel, second.url)
        wait_until(lambda: undelivered(node, channel) == 0, "the next is delivered")
    assert (receiver.taken, second.taken) == (["a"], ["b"])


def test_what_could_not_be_delivered_is_refused(node, receiver):
    channel, once = create_channel(node), create_channel(node, "--only-once")
    for words, reason in [
        ([channel.name, "file:///nowhere"], "http:// or https://"),
        ([channel.name, "127.0.0.1/hook"], "http:// or https://"),
        ([channel.name, f"{receiver.url} x"], "http:// or https://"),
        ([channel.name, receiver.url, "--secret", "short"], "8 to 256 bytes"),
        ([channel.name, receiver.url, "--secret", "whsec_not base64"], "is base64"),
        ([once.name, receiver.url], "would miss some"),
        (["none", receiver.url], "No channel"),
    ]:
        result = node.admin("channel", "attach", *words)
        assert result.returncode == 1 and reason in result.stderr


def test_the_next_leader_goes_on_and_skips_nothing(cluster, receiver):
    nodes = cluster.grow(3, *CHANNEL_FLAGS)
    channel = create_channel(nodes[0])
    messages = [f"{number:03}" for number in range(300)]
    wait_until(lambda: channel.post(*messages, ids=messages).status == 201, "they are written")
    receiver.answer = lambda body: 200 if body < b"150" else 503
    attach(nodes[0], channel, receiver.url)
    wait_until(lambda: len(receiver.taken) >= 150, "half are delivered")
    cluster.kill(cluster.leader())
    receiver.answer = lambda body: 200
    survivor = cluster.running()[0]
    wait_until(
        lambda: undelivered(survivor, Channel(survivor, channel.name)) == 0, "all are delivered"
    )
    assert list(dict.fromkeys(receiver.taken)) == messages
