"""Slow clients, and a system without threads to give, cost the other clients nothing."""

import json
import resource
from contextlib import ExitStack, suppress

import pytest
from channels import CHANNEL_FLAGS, create_channel
from node import BUILD, KIB, MIB, ROOT_KEYS, wait_until
from wire import CONNECTION_LOST, reply_on, response_on

NO_GRACE = ["--gc-grace", "0"]


@pytest.fixture
def many_files():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (limits[1], limits[1]))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


@pytest.mark.plain
def test_a_thousand_slow_uploads_do_not_delay_another(many_files, used, rng):
    node = used.start()
    start, rest = rng.randbytes(300 * KIB), rng.randbytes(3 * MIB)
    headers = {"content-length": str(len(start + rest))}
    with ExitStack() as stack:
        uploads = [
            stack.enter_context(node.wire.begin("PUT", f"/data/slow{number}", None, headers))
            for number in range(1000)
        ]
        for upload in uploads:
            upload.sendall(start)
        received = "talus_s3_received_bytes_total"
        wait_until(lambda: node.metrics()[received] >= 1000 * len(start), "it has all arrived")
        for size in [500, 100 * KIB, 20 * MIB]:
            node.wire.ok("PUT", "/data/bystander", rng.randbytes(size))
        for number in [0, 999]:
            uploads[number].sendall(rest)
            assert reply_on(uploads[number]).status == 200
            assert node.wire.read(f"/data/slow{number}") == start + rest
    wait_until(lambda: node.metrics()["talus_upload_memory_bytes"] == 0, "the memory is free")


def assert_takes_uploads(node, rng):
    assert node.metrics()["talus_upload_memory_bytes"] <= 64 * MIB
    for size in [500, 8 * MIB]:
        node.wire.ok("PUT", "/data/bystander", rng.randbytes(size))


def begin_on_channel(channel, method, *lines):
    connection = channel.wire.open_socket()
    head = [f"{method} /v1/{channel.name} HTTP/1.1", "Host: talus", *lines, "", ""]
    connection.sendall("\r\n".join(head).encode())
    return connection


def test_stalled_documents_and_messages_do_not_delay_an_upload(used, rng):
    used.flags += CHANNEL_FLAGS
    node = used.start()
    channel = create_channel(node, token=None)
    headers = {"content-length": str(8 * MIB), "expect": "100-continue"}
    lines = [f"Content-Length: {4 * MIB}", "Expect: 100-continue"]
    with ExitStack() as stack:
        for _ in range(10):
            document = node.wire.begin("POST", "/data", {"delete": ""}, headers)
            message = begin_on_channel(channel, "POST", *lines)
            for connection in map(stack.enter_context, [document, message]):
                assert connection.recv(100).startswith(b"HTTP/1.1 100")
                connection.sendall(b" " * 100 * KIB)
        assert_takes_uploads(node, rng)


def test_unread_messages_do_not_delay_an_upload(used, rng):
    used.flags += CHANNEL_FLAGS
    node = used.start()
    channel = create_channel(node, token=None)
    messages = [rng.randbytes(450 * KIB).hex() for _ in range(5)]
    for message in messages:
        channel.write(message)
    with ExitStack() as stack:
        readers = [begin_on_channel(channel, "GET", "newque-mode: many 5") for _ in range(40)]
        responses = [response_on(stack.enter_context(reader)) for reader in readers]
        assert_takes_uploads(node, rng)
        for response in responses:
            assert json.loads(response.read())["messages"] == messages


def delays_of(node):
    return json.loads(node.admin_wire.ok("GET", "/admin/gc").body)["held_back_by"]


@pytest.mark.parametrize("count", [1, 3])
def test_a_slow_download_keeps_only_its_own_chunks(cluster, rng, count):
    nodes = cluster.grow(count, *NO_GRACE)
    sweeper = cluster.leader()
    reader = cluster.others(sweeper)[0] if count > 1 else sweeper
    slow = rng.randbytes(40 * MIB)
    sweeper.make_bucket()
    sweeper.put("/data/slow", slow)
    sweeper.put("/data/unrelated", rng.randbytes(44 * MIB))

    def collect_down_to(size):
        for node in nodes:
            node.command("gc", "run")
        return all(node.status()["stored_bytes"] <= size for node in nodes)

    with reader.wire.begin("GET", "/data/slow") as connection:
        response = response_on(connection)
        for key in ["slow", "unrelated"]:
            sweeper.patient.ok("DELETE", f"/data/{key}")
        wait_until(lambda: collect_down_to(41 * MIB), "the unrelated object is collected")
        (delay,) = delays_of(sweeper)
        assert (delay["kind"], delay["node"], delay["key"]) == ("download", reader.id, "slow")
        assert "download" in sweeper.admin("gc", "status").stdout
        assert response.read() == slow
    wait_until(lambda: collect_down_to(0), "all is collected")
    assert delays_of(sweeper) == []


def test_an_upload_that_runs_is_named(used, rng):
    node = used.start()
    headers = {"content-length": str(40 * MIB)}
    with node.wire.begin("PUT", "/data/running", None, headers) as upload:
        upload.sendall(rng.randbytes(12 * MIB))
        (delay,) = wait_until(lambda: delays_of(node), "a batch has committed")
        assert (delay["kind"], delay["bucket"], delay["key"]) == ("upload", "data", "running")


@pytest.fixture
def starved(new_node, tmp_path):
    """A node that can make no thread while its `no_threads` file exists."""
    switch = tmp_path / "no-threads"
    env = {"LD_PRELOAD": str(BUILD / "threads.so"), "NO_THREADS_FILE": str(switch)}
    node = new_node(env=ROOT_KEYS | env)
    node.no_threads = switch
    return node


@pytest.mark.plain
def test_a_node_outlives_a_lack_of_threads(starved, rng):
    starved.start().wire.ok("PUT", "/data")
    data = rng.randbytes(20 * MIB)
    headers = {"content-length": str(len(data)), "expect": "100-continue"}
    with starved.wire.begin("PUT", "/data/key", None, headers) as upload:
        assert upload.recv(100).startswith(b"HTTP/1.1 100")
        starved.no_threads.touch()
        with suppress(ConnectionError, *CONNECTION_LOST):
            starved.wire.call("GET", "/")
            pytest.fail("a connection was served without a thread")
        upload.sendall(data)
        assert reply_on(upload).status == 200
    starved.no_threads.unlink()
    assert starved.wire.read("/data/key") == data


@pytest.mark.plain
@pytest.mark.parametrize("threads", [0, 1, 4, 9])
def test_a_start_without_enough_threads_says_so(starved, threads):
    starved.no_threads.write_text(str(threads))
    assert starved.launch().wait() == 1
    assert "thread" in starved.log
    starved.no_threads.unlink()
    starved.start()
