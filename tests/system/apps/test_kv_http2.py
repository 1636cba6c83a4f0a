"""HTTP/1.1 and HTTP/2 on the one port."""

import socket
import subprocess
import time

import pytest
from authority import Authority
from kv import KV_FLAGS, SET, TOKEN, create_database, kv_address, mutation, pack, unpack
from node import KIB, MIB, clean_environment, wait_until

PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
DATA, HEADERS, RESET, SETTINGS, GOAWAY = 0, 1, 3, 4, 7
END_STREAM, END_HEADERS = 1, 4


def curl(url, body, *flags):
    """The version of HTTP, the status and the body."""
    command = [
        "curl",
        "-sS",
        url,
        "--data-binary",
        "@-",
        f"-HAuthorization: Bearer {TOKEN}",
        *flags,
    ]
    command += ["-w", "%{stderr}%{http_version} %{http_code}"]
    result = subprocess.run(
        command, input=body, env=clean_environment(), capture_output=True, timeout=60
    )
    return *result.stderr.decode().split(maxsplit=1), result.stdout


def frame(kind, flags, stream, payload=b""):
    return (
        len(payload).to_bytes(3, "big") + bytes([kind, flags]) + stream.to_bytes(4, "big") + payload
    )


def request(stream, path, body=None):
    """Without a body, the stream stays open."""
    pairs = {":method": "POST", ":scheme": "http", ":authority": "test", ":path": path}
    pairs["authorization"] = f"Bearer {TOKEN}"
    block = "".join(
        f"\0{chr(len(name))}{name}{chr(len(value))}{value}" for name, value in pairs.items()
    )
    rest = b"" if body is None else frame(DATA, END_STREAM, stream, body)
    return frame(HEADERS, END_HEADERS, stream, block.encode()) + rest


def frames_on(connection):
    """Each one's kind and stream, until the connection ends."""
    with connection.makefile("rb") as file:
        while head := file.read(9):
            file.read(int.from_bytes(head[:3], "big"))
            yield head[3], int.from_bytes(head[5:], "big")


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_both_versions_carry_large_bodies(new_node, tmp_path, scheme):
    flags, trust = [], []
    if scheme == "https":
        authority = Authority(tmp_path)
        pair = authority.issue("node")
        (tmp_path / "chain").write_bytes(pair.chain)
        flags = ["--tls-cert", tmp_path / "chain", "--tls-key", tmp_path / "node.key"]
        trust = ["--cacert", authority.root_file]
    node = new_node(*KV_FLAGS, *flags).start()
    url = f"{scheme}://{kv_address(node)}/{create_database(node).name}"
    for version, flag in [("1.1", "--http1.1"), ("2", "--http2-prior-knowledge")]:
        value = version.encode().ljust(60 * KIB)
        write = pack([], [mutation(SET, bytes([key]), value) for key in range(12)])
        assert curl(f"{url}/atomic_write", write, flag, *trust)[:2] == (version, "200")
        *head, body = curl(f"{url}/snapshot_read", pack([pack(b"", b"z", 99)]), flag, *trust)
        assert head == [version, "200"]
        assert [unpack(entry)[2] for entry in unpack(unpack(body)[1][0])[1]] == [[value]] * 12
        assert curl(f"{url}/atomic_write", bytes(2 * MIB), flag, *trust)[:2] == (version, "400")
        assert f'"{url}"'.encode() in curl(url, b"", flag, *trust)[2]


def test_a_watch_holds_up_no_other_stream_and_ends_with_a_reset(node):
    db = create_database(node)
    with db.wire.open_socket() as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for byte in PREFACE[:5]:
            connection.send(bytes([byte]))
            time.sleep(0.01)
        connection.sendall(
            PREFACE[5:]
            + frame(SETTINGS, 0, 0)
            + request(1, f"/{db.name}/watch", pack([pack(b"k")]))
        )
        frames = frames_on(connection)
        assert (DATA, 1) in frames
        connection.sendall(
            request(3, f"/{db.name}/atomic_write", pack([], [mutation(SET, b"k", b"v")]))
        )
        answers = (stream for kind, stream in frames if kind == DATA)
        assert {next(answers), next(answers)} == {1, 3}
        connection.sendall(frame(RESET, 0, 1, bytes(4)))
        wait_until(lambda: node.metrics()["talus_kv_watches"] == 0, "the watch ends")


def test_silent_and_broken_clients_are_dropped(new_node):
    node = new_node(*KV_FLAGS, "--client-timeout", "1s").start()
    db = create_database(node)
    opening = PREFACE + frame(SETTINGS, 0, 0)
    path = f"/{db.name}/atomic_write"
    resets = b"".join(request(id, path) + frame(RESET, 0, id, bytes(4)) for id in range(1, 600, 2))
    starts = [
        b"",
        b"PR",
        opening,
        opening + request(1, path),
        opening + frame(DATA, 0, 0),
        opening + resets,
    ]
    connections = [db.wire.open_socket() for _ in starts]
    for connection, start in zip(connections, starts):
        connection.sendall(start)
    for connection, start in zip(connections, starts):
        with connection:
            try:
                assert ((GOAWAY, 0) in list(frames_on(connection))) == (len(start) > 2)
            except ConnectionResetError:
                assert start == b"PR"
    assert db.scan() == []


def test_a_stop_lets_a_running_write_end(new_node):
    node = new_node(*KV_FLAGS).start()
    db = create_database(node)
    with db.wire.open_socket() as connection:
        connection.sendall(PREFACE + frame(SETTINGS, 0, 0) + request(1, f"/{db.name}/atomic_write"))
        connection.sendall(request(3, f"/{db.name}/watch", b""))
        frames = frames_on(connection)
        assert (DATA, 3) in frames
        node.process.terminate()
        assert (GOAWAY, 0) in frames
        connection.sendall(frame(DATA, END_STREAM, 1, pack([], [mutation(SET, b"k", b"v")])))
        assert (DATA, 1) in list(frames)
    assert node.wait() == 0
