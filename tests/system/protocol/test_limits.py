"""What clients can make the server hold, and for how long."""

import socket
from contextlib import ExitStack, suppress

import pytest
from node import IS_SANITIZED, KIB, MIB, wait_until
from wire import CONNECTION_LOST, UNSIGNED, reply_on, response_on


def test_an_upload_takes_memory_as_it_arrives(used):
    node = used.start()
    headers = {"content-length": str(100 * MIB), "expect": "100-continue"}
    with node.wire.begin("PUT", "/data/big", None, headers) as upload:
        assert upload.recv(100).startswith(b"HTTP/1.1 100")
        assert node.metrics()["talus_upload_memory_bytes"] == 0
        upload.sendall(b"x" * KIB)
        held = wait_until(lambda: node.metrics()["talus_upload_memory_bytes"], "it arrives")
        assert held <= 4 * KIB
    wait_until(lambda: node.metrics()["talus_upload_memory_bytes"] == 0, "the memory is free")


def test_xml_of_unknown_length_takes_memory_as_it_arrives(used):
    node = used.start()
    headers = {"transfer-encoding": "chunked", "expect": "100-continue"}
    with node.wire.begin("POST", "/data", {"delete": ""}, headers) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 100")
        connection.sendall(b"8\r\n<Delete>\r\n")
        assert wait_until(lambda: node.metrics()["talus_upload_memory_bytes"], "it arrives") < KIB


def test_a_batch_does_not_echo_a_key_of_any_length(wire, bucket):
    body = b"<Delete><Object><Key>" + b'"' * MIB + b"</Key></Object></Delete>"
    reply = wire.call("POST", f"/{bucket}", body, {"delete": ""}, payload_hash=UNSIGNED)
    assert reply.error == (400, "KeyTooLongError")
    assert len(reply.body) < KIB


def test_long_listings_that_nobody_reads_have_a_limit(used):
    wire = used.start().wire
    # Quotes are listed at six times their size: 6 MB a page.
    for number in range(1000):
        wire.ok("PUT", f"/data/{number:04}" + '"' * 1000, b"")
    statuses = []
    with ExitStack() as unread:
        for _ in range(11):
            connection = unread.enter_context(wire.begin("GET", "/data"))
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 * KIB)
            statuses.append(unread.enter_context(response_on(connection)).status)
        wire.ok("GET", "/data", query={"max-keys": 1})
    assert statuses == [200] * 10 + [503]


def is_closed_after_one_more_byte(connection):
    with suppress(ConnectionError):
        connection.sendall(b"x")
        try:
            return connection.recv(1) == b""
        except TimeoutError:
            return False
    return True


@pytest.mark.parametrize("stage", ["headers", "body"])
def test_a_client_that_trickles_is_dropped(new_node, stage):
    node = new_node().start()
    node.wire.ok("PUT", "/data")
    node.restart("--client-timeout", "2s")
    if stage == "headers":
        connection = node.admin_wire.open_socket()
        connection.sendall(b"GET /health/live HTTP/1.1\r\nX-Slow: ")
    else:
        connection = node.wire.begin("PUT", "/data/key", None, {"content-length": str(MIB)})
    with connection:
        connection.settimeout(0.1)
        wait_until(lambda: is_closed_after_one_more_byte(connection), "it is dropped")


def test_a_client_that_stops_reading_is_dropped(used, rng):
    used.start().wire.ok("PUT", "/data/large", rng.randbytes(48 * MIB))
    used.restart("--client-timeout", "2s")
    ended = 'talus_s3_request_duration_seconds_count{operation="GetObject"}'
    with used.wire.begin("GET", "/data/large") as connection:
        wait_until(lambda: used.metrics()[ended], "it is dropped")
        with pytest.raises(CONNECTION_LOST):
            reply_on(connection)


def test_a_refused_request_does_not_hold_up_a_stop(new_node):
    node = new_node().start()
    with node.wire.begin("PUT", "/no-bucket/key", None, {"content-length": "100"}):
        node.wire.ok("GET", "/")
        node.stop()
    assert "cutting" not in node.log


@pytest.mark.measures_memory
def test_a_request_that_overflows_the_parser_leaks_nothing(new_node):
    """The sanitized build reports leaks when it stops."""
    node = new_node().start()
    heap_bytes = node.heap_bytes()
    for _ in range(500):
        with suppress(*CONNECTION_LOST):
            assert node.wire.send("GET", "/?" + "a&" * 30000).status >= 400
    assert IS_SANITIZED or node.heap_bytes() - heap_bytes < 15 * MIB
    node.stop()
