"""Connections to the peer port that never show the secret."""

import resource
import socket
from contextlib import ExitStack, suppress

import pytest
from node import wait_until

CROWD = 700


def is_closed(connection):
    with suppress(ConnectionError):
        try:
            return connection.recv(1, socket.MSG_DONTWAIT) == b""
        except BlockingIOError:
            return False
    return True


class Crowd:
    """Keeps its number of connections up, as a port scanner or a broken health check would."""

    def __init__(self, address, opening, stack):
        host, port = address.rsplit(":", 1)
        self.address, self.opening = (host, int(port)), opening
        self.connections = [self.connect() for _ in range(CROWD)]
        stack.callback(lambda: [each.close() for each in self.connections])

    def connect(self):
        connection = socket.create_connection(self.address)
        with suppress(ConnectionError):
            connection.sendall(self.opening)
        return connection

    def replace_closed(self):
        for position, connection in enumerate(self.connections):
            if is_closed(connection):
                connection.close()
                self.connections[position] = self.connect()


@pytest.mark.parametrize("opening", [b"", b"\x16"], ids=["silent", "one byte"])
def test_idle_connections_keep_no_node_out(cluster, opening):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    first = cluster.add()
    first.make_bucket()
    with ExitStack() as stack:
        crowd = Crowd(first.peer_address, opening, stack)
        # It is the oldest that make way, so whoever comes next is heard.
        wait_until(lambda: is_closed(crowd.connections[0]), "the oldest is closed")
        assert not is_closed(crowd.connections[-1])

        second = cluster.new_node().launch()
        wait_until(lambda: crowd.replace_closed() or "ready:" in second.log, "it has joined")
        second.await_ready().put("/data/key", b"x" * 5000)
        assert first.read("/data/key") == b"x" * 5000
