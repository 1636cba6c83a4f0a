"""An HTTP proxy on loopback before a node's console, which can refuse, cut or hold requests."""

import http.client
import re
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# What a rule can do to a request, besides answering with a status.
CUT = "cut"
HOLD = "hold"
LOSE_ANSWER = "lose the answer"
SPOIL = "spoil the body"
HOLD_SECONDS_MAX = 120


class Handler(BaseHTTPRequestHandler):
    def serve(self):
        gate = self.server
        line = f"{self.command} {self.path}"
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        rules = gate.rules.copy().items()
        fate = next((fate for pattern, fate in rules if re.search(pattern, line)), None)
        gate.seen.append(line)
        if fate == HOLD:
            gate.released.wait(HOLD_SECONDS_MAX)
        if fate == SPOIL:
            body = bytes([body[0] ^ 1]) + body[1:]
        with suppress(OSError):
            if isinstance(fate, int):
                self.send_error(fate)
            elif fate != CUT:
                self.forward(body, is_answered=fate != LOSE_ANSWER)

    def forward(self, body, is_answered):
        with closing(http.client.HTTPConnection(self.server.target, timeout=60)) as connection:
            connection.request(self.command, self.path, body, dict(self.headers))
            answer = connection.getresponse()
            content = answer.read()
        if is_answered:
            self.send_response_only(answer.status)
            for name, value in answer.getheaders():
                if name.lower() not in ["connection", "transfer-encoding"]:
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve

    def log_message(self, *_):
        """The tests read `seen` instead."""


class Gate(ThreadingHTTPServer):
    """It can stand for the node in Console.sign_in."""

    def __init__(self, node):
        super().__init__(("127.0.0.1", 0), Handler)
        self.target = node.admin_address
        self.admin_address = f"127.0.0.1:{self.server_port}"
        self.rules = {}  # From a pattern for "METHOD target" to what becomes of the request.
        self.seen = []
        self.released = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05]).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()

    def count(self, pattern):
        return sum(bool(re.search(pattern, line)) for line in self.seen)
