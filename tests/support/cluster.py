"""Runs several nodes on loopback as one cluster."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from node import ROOT_KEYS, Node, empty_folder, wait_until
from relay import Relay
from wire import Wire

CLUSTER_SECRET = "test cluster secret"
CLUSTER_KEYS = ROOT_KEYS | {"TALUS_CLUSTER_SECRET": CLUSTER_SECRET}


def reserve_port(host="127.0.0.1", port=0):
    """While the socket is open, the kernel gives its port to no other test. It does not listen, so
    a node can bind the port too, and again after a restart."""
    holder = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    try:
        holder.bind((host, port))
    except OSError:
        holder.close()
        raise
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    return holder


def in_parallel(function, items):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(function, items))


class PatientWire(Wire):
    """Tries again after a 503, since a busy machine can cause an election at any time."""

    def call(self, *arguments, **named):
        def answer():
            reply = Wire.call(self, *arguments, **named)
            return reply.status != 503 and reply

        return wait_until(answer, "a request gets an answer other than 503")


class Member(Node):
    """All that goes through `patient` or `command` is tried again after a 503."""

    peer_address = None  # Where the others reach it.
    relay = None

    @property
    def id(self):
        identity = (self.folder / "identity").read_text()
        return identity.split("node-id=")[1].split()[0]

    @property
    def patient(self):
        return PatientWire(**vars(self.wire))

    def call(self, *arguments, **named):
        return self.patient.call(*arguments, **named)

    def make_bucket(self, path="/data"):
        # An attempt that was answered with 503 may have made it.
        assert self.call("PUT", path).status in (200, 409)

    def put(self, path, data, headers=None):
        return self.patient.ok("PUT", path, data, headers=headers)

    def read(self, path):
        return self.patient.read(path)

    def fill(self, rng, count, size):
        """Makes the bucket, and returns the new objects by path."""
        self.make_bucket()
        objects = {f"/data/{rng.getrandbits(64):x}": rng.randbytes(size) for _ in range(count)}
        in_parallel(lambda item: self.put(*item), objects.items())
        return objects

    def assert_serves(self, objects):
        for path, data in objects.items():
            assert self.read(path) == data, path

    def readiness(self):
        return self.admin_wire.send("GET", "/health/ready").status

    def metric(self, name):
        return self.metrics()[name]

    def await_metric(self, name, value):
        wait_until(lambda: self.metrics().get(name) == value, f"{name} is {value}")

    def await_down(self, other):
        self.await_metric(f'talus_peer_up{{peer="{other.id}"}}', 0)

    def chunks(self):
        return self.status()["chunks"]

    def leads(self):
        return self.metric('talus_raft_role{role="leader"}') == 1

    def roster(self):
        """The rows of `node list`, by id."""
        rows = json.loads(self.admin_wire.ok("GET", "/admin/nodes").body)["nodes"]
        return {row["id"]: row for row in rows}

    def command(self, *arguments):
        def answer():
            result = self.admin(*arguments)
            return "Try again" not in result.stderr and result

        return wait_until(answer, "a command gets an answer other than 503")

    def admin_json(self, *arguments, status=0):
        result = self.command(*arguments, "--json")
        assert result.returncode == status, result.stderr
        return json.loads(result.stdout)


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.flags = []  # For every node that is made from now on.
        self.nodes = []
        self.resources = ExitStack()

    def new_address(self, host="127.0.0.1"):
        holder = self.resources.enter_context(reserve_port(socket.getaddrinfo(host, 0)[0][4][0]))
        port = holder.getsockname()[1]
        return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"

    def new_node(self, *flags, host="127.0.0.1", join=None, has_relay=False):
        """It is not started. By default it joins those that run, if any do."""
        node = Member(self.folder / f"node{len(self.nodes)}", self.flags, CLUSTER_KEYS)
        node.flags += ["--listen", self.new_address(), "--admin-listen", self.new_address()]
        node.peer_address = self.new_address(host)
        node.flags += ["--peer-listen", node.peer_address]
        if has_relay:
            node.relay = self.resources.enter_context(Relay(node.peer_address))
            node.peer_address = node.relay.address
            node.flags += ["--peer-advertise", node.peer_address]
        if hosts := self.running() if join is None else join:
            node.flags += ["--join", ",".join(other.peer_address for other in hosts)]
        node.flags += flags
        self.nodes.append(node)
        return node

    def add(self, *flags, **named):
        return self.new_node(*flags, **named).start()

    def grow(self, count, *flags, **named):
        return [self.add(*flags, **named) for _ in range(count)]

    def running(self):
        return [node for node in self.nodes if node.is_running()]

    def others(self, node):
        return [other for other in self.running() if other is not node]

    def leader(self):
        return wait_until(lambda: next(filter(Member.leads, self.running()), None), "a node leads")

    def follower(self):
        return self.others(self.leader())[0]

    def kill(self, node):
        """Returns once the others know."""
        node.kill()
        for other in self.running():
            other.await_down(node)

    def start_together(self, nodes):
        for node in nodes:
            node.launch()
        for node in nodes:
            node.await_ready()

    def await_copies(self, total):
        """Until repair is over, and the nodes that run hold this many chunks together."""

        def is_reached():
            readings = [node.metrics() for node in self.running()]
            is_pending = any(reading["talus_repair_pending"] for reading in readings)
            return not is_pending and sum(reading["talus_chunks"] for reading in readings) == total

        wait_until(is_reached, f"there are {total} copies, and repair is over")

    def close(self):
        """Each node must stop cleanly, which is when leaks are reported."""
        with self.resources:
            for node in self.nodes:
                self.resources.callback(end, node)
            stop_together(self.running())
        empty_folder(self.folder)


def stop_together(nodes):
    for node in nodes:
        node.process.terminate()
    assert [node.wait() for node in nodes] == [0] * len(nodes)


def end(node):
    if node.is_running():
        node.kill()
    print(f"--- {node.folder.name}\n{node.log[-4000:]}")
