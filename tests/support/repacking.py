"""Content that repack stacks, and nodes whose power a test can cut at a chosen sync."""

import json
import signal

from node import KIB, talus, wait_until
from torture.content import near_copy
from torture.nodes.control import chaos_environment, create_control
from torture.nodes.power import Disk
from torture.nodes.replicas import compare, read_replica

BUSY_REPACK = ["--repack-after", "0s", "--gc-pace", "70"]
WRITTEN = "talus_repack_written_bytes_total"
REWRITTEN = "talus_repack_rewritten_bytes_total"


def nights(rng, count, size=400 * KIB):
    """Near-copies of one file, which is compressible, so that even one of them is stacked."""
    versions = [rng.randbytes(size // 2).hex().encode()]
    while len(versions) < count:
        versions.append(near_copy(versions[-1], rng))
    return versions


def extents(node):
    return {path.stem for path in node.folder.glob("packs/*.extent")}


def extent_bytes(node):
    return node.metrics()["talus_extent_bytes"]


def await_stacked(nodes):
    """Until no version waits, and extents hold the only copies."""

    def is_stacked(node):
        return node.metrics().get("talus_repack_waiting_versions") == 0 and node.pack_bytes() == 0

    wait_until(lambda: all(map(is_stacked, nodes)), "all is in extents, and the packs are gone")


def run_repack(node):
    result = getattr(node, "command", node.admin)("repack", "run")
    assert result.returncode == 0, result.stderr


def assert_is_clean(node):
    """The node must be stopped."""
    result = talus("fsck", "--data", node.folder, "--json")
    assert json.loads(result.stdout)["clean"], result.stdout


def assert_is_consistent(node):
    """Of a stopped node that has no peers."""
    assert_is_clean(node)
    compare([read_replica("it", node.folder)])


class Power:
    """Puts a node that has not started yet under chaos.so, and moves its folder one level down."""

    def __init__(self, node):
        self.node = node
        folder = node.folder.resolve()
        folder.mkdir()
        self.control = create_control(folder)
        self.control.sync_us_max = 0
        self.disk = Disk(folder)
        node.folder = self.disk.data
        node.env = node.env | chaos_environment(folder)

    def die_at_sync(self, number, thread=""):
        self.control.fatal_thread = thread.encode()
        self.control.fatal_sync = number

    def await_death(self):
        wait_until(lambda: not self.node.is_running(), "the node reaches its sync")
        assert self.node.wait() == -signal.SIGKILL, self.node.log
        self.control.fatal_sync = 0
        self.disk.absorb_log()

    def cut(self, rng=None):
        """The node may have ended already. Without `rng`, nothing unsynced survives."""
        self.node.process.kill()
        self.node.wait()
        self.control.fatal_sync = 0
        self.disk.lose_power(rng)
