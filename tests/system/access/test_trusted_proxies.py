"""X-Forwarded-For on each listener. The tests connect from 127.0.0.1, so they are the proxy."""

import json
import shutil
import subprocess

import pytest
from access import DENIED, statement
from channels import CHANNEL_FLAGS, channel_address
from forms import form_body, post
from kv import KV_FLAGS, kv_address
from nginx import BEHIND_PROXY, CLIENT_HOST, RemoteWire
from node import Node, refusal
from sealing import MINE

OFFICE = {"IpAddress": {"aws:SourceIp": "192.0.2.0/24"}}
FROM_OFFICE = {"x-forwarded-for": "192.0.2.1"}


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    flags = [*BEHIND_PROXY, *CHANNEL_FLAGS, *KV_FLAGS]
    made = Node(tmp_path_factory.mktemp("proxied"), flags).start()
    yield made
    made.stop()
    shutil.rmtree(made.folder)


def allow(wire, bucket, condition):
    policy = {"Statement": [statement("Allow", "s3:*", f"{bucket}/*", condition)]}
    wire.ok("PUT", f"/{bucket}", json.dumps(policy).encode(), {"policy": ""})


def test_only_a_trusted_proxy_names_the_client(wire, bucket, old):
    allow(wire, bucket, OFFICE)
    assert wire.send("GET", old, FROM_OFFICE).body == b"old"
    assert wire.send("GET", old, {"x-forwarded-for": "192.0.2.1, 198.51.100.1"}).error == DENIED
    assert wire.send("GET", old).error == DENIED
    assert RemoteWire(**vars(wire)).send("GET", old, FROM_OFFICE).error == DENIED


def test_without_the_option_the_header_is_ignored(new_node):
    wire = new_node("--behind-tls-proxy").start().wire
    wire.ok("PUT", "/data")
    allow(wire, "data", OFFICE)
    assert wire.send("PUT", "/data/key", FROM_OFFICE, b"").error == DENIED
    RemoteWire(**vars(wire)).ok("PUT", "/data/key", b"data", headers=MINE.write)


def test_a_form_cannot_name_its_own_address(wire, bucket, old):
    allow(wire, bucket, OFFICE)
    body = form_body({"key": "key"} | FROM_OFFICE)
    assert post(wire, bucket, body, {"x-forwarded-for": "198.51.100.1"}).error == DENIED
    assert post(wire, bucket, form_body({"key": "other"}), FROM_OFFICE).status == 204


def test_a_request_that_goes_round_the_proxy_is_not_secure(wire, bucket, old):
    allow(wire, bucket, {"Bool": {"aws:SecureTransport": True}})
    direct = RemoteWire(**vars(wire))
    assert wire.send("GET", old, {"x-forwarded-for": CLIENT_HOST}).body == b"old"
    assert direct.send("GET", old, {"x-forwarded-proto": "https"}).error == DENIED
    assert direct.call("PUT", old, b"new", headers=MINE.write).status == 400


def test_every_listener_refuses_an_entry_that_is_no_address(node):
    listeners = [node.address, node.admin_address, channel_address(node), kv_address(node)]
    requests = [[address] for address in listeners]
    for request in [*requests, [kv_address(node), "--http2-prior-knowledge"]]:
        command = ["curl", "-q", "--silent", "--include", "--header", "X-Forwarded-For: unknown"]
        reply = subprocess.check_output([*command, *request], text=True)
        assert reply.split()[1] == "400" and "not an IP address" in reply, request


def test_a_bad_list_is_refused(tmp_path):
    message = refusal(tmp_path, "--trusted-proxies", "10.0.0.0/8,proxy", status=2)
    assert "--trusted-proxies: 'proxy' is not an address" in message
