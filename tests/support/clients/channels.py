"""A client of a channel, a receiver for its webhook, and rules that send it a bucket's events."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from wire import Wire

CHANNEL_FLAGS = ["--channel-listen", "127.0.0.1:0"]
TOKEN = "the-channel-token"
ALL_EVENTS = ["ObjectCreated:*", "ObjectRemoved:*", "LifecycleExpiration:*"]
ALL_EVENTS += ["ObjectTagging:*", "ObjectAcl:Put"]


def channel_address(node):
    return node.await_log(r"listening: channels at https?://(\S+)\n")[1]


class Channel:
    """As one node serves it."""

    def __init__(self, node, name, token=TOKEN):
        self.name = name
        self.wire = Wire(channel_address(node), None, None)
        self.headers = {"authorization": f"Bearer {token}"} if token else {}

    def call(self, method, headers=None, body=None, suffix=""):
        target = f"/v1/{self.name}{suffix}"
        return self.wire.send(method, target, self.headers | (headers or {}), body)

    def post(self, *messages, **fields):
        return self.call("POST", body=json.dumps({"messages": messages} | fields).encode())

    def write(self, *messages, **fields):
        reply = self.post(*messages, **fields)
        assert reply.status == 201, reply
        return json.loads(reply.body)["saved"]

    def get(self, mode, headers=None):
        return self.call("GET", {"newque-mode": mode} | (headers or {}))

    def read(self, mode="after_ts 0", headers=None):
        reply = self.get(mode, headers)
        assert reply.status == 200, reply
        return json.loads(reply.body)["messages"]

    def count(self):
        return json.loads(self.call("GET", suffix="/count").body)["count"]

    def events(self):
        return [record for text in self.read() for record in json.loads(text)["Records"]]


def create_channel(node, *flags, token=TOKEN):
    name = f"c-{uuid.uuid4().hex}"
    access = ["--token", token] if token else ["--public"]
    result = getattr(node, "command", node.admin)("channel", "create", name, *access, *flags)
    assert result.returncode == 0, result.stderr
    return Channel(node, name, token)


def refusal_of(reply):
    """The status, which the body must repeat, and the one message."""
    body = json.loads(reply.body)
    assert reply.headers["content-type"] == "application/json"
    assert body["code"] == reply.status
    (message,) = body["errors"]
    return reply.status, message


def queue_arn(name):
    return f"arn:aws:sqs:us-east-1:000000000000:{name}"


def rules_xml(name, events=ALL_EVENTS):
    names = "".join(f"<Event>s3:{event}</Event>" for event in events)
    rule = f"<QueueConfiguration><Queue>{queue_arn(name)}</Queue>{names}</QueueConfiguration>"
    return f"<NotificationConfiguration>{rule}</NotificationConfiguration>".encode()


class Receiver(ThreadingHTTPServer):
    """Keeps each request's headers and body. `answer` gives the status for a body."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), ReceiverHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.requests = []
        self.taken = []
        self.answer = lambda body: 204

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02]).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class ReceiverHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        length = int(self.headers["content-length"])
        body = self.rfile.read(length)
        if len(body) < length:
            return
        self.server.requests.append((self.headers, body))
        status = self.server.answer(body)
        if status < 300:
            self.server.taken.append(body.decode())
        self.send_response(status)
        self.send_header("location", "/elsewhere")
        self.send_header("content-length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass
