"""Reads an object of any content at full speed; s3load reads only its own. Requests are signed
once, and the kernel discards the bodies, so only statuses and lengths are checked."""

import random
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

from clients import client
from measuring import MIB

HEAD_MAX = 4096
STALL_S = 60
LENGTH = re.compile(rb"\r\ncontent-length: (\d+)", re.IGNORECASE)
_sink = bytearray(MIB)


def skip_response(connection: socket.socket, size: int) -> None:
    received = b""
    while b"\r\n\r\n" not in received:
        if not (more := connection.recv(HEAD_MAX)):
            raise ConnectionError("the server dropped the connection")
        received += more
    head, _, body = received.partition(b"\r\n\r\n")
    length = LENGTH.search(head)
    if not head.startswith(b"HTTP/1.1 20") or not length or int(length[1]) != size:
        raise RuntimeError(f"a wrong answer: {head!r}")
    left = size - len(body)
    while left:
        if not (count := connection.recv_into(_sink, min(left, MIB), socket.MSG_TRUNC)):
            raise ConnectionError("the server dropped the connection")
        left -= count


class Reader:
    def __init__(self, port: int, bucket: str, key: str) -> None:
        s3 = client(port, signature_version="s3v4")
        url = urlsplit(s3.generate_presigned_url("get_object", {"Bucket": bucket, "Key": key}))
        self.port = port
        self.size: int = s3.head_object(Bucket=bucket, Key=key)["ContentLength"]
        self.head = f"GET {url.path}?{url.query} HTTP/1.1\r\nHost: {url.netloc}\r\n"

    def per_second(self, length: int, connections: int, seconds: float) -> float:
        """Reads of that length, at random offsets. One of the object's size has no range."""
        began = time.monotonic()

        def keep_reading(_number: int) -> int:
            count = 0
            with socket.create_connection(("127.0.0.1", self.port), STALL_S) as connection:
                while time.monotonic() < began + seconds:
                    first = random.randint(0, self.size - length)
                    part = f"Range: bytes={first}-{first + length - 1}\r\n"
                    request = self.head + (part if length < self.size else "") + "\r\n"
                    connection.sendall(request.encode())
                    skip_response(connection, length)
                    count += 1
            return count

        with ThreadPoolExecutor(connections) as pool:
            return sum(pool.map(keep_reading, range(connections))) / (time.monotonic() - began)
