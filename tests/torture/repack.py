"""What races repack besides the clients: ordered runs, a slow download and backups."""

import json
import random
import re
import shutil
import socket
import threading
from pathlib import Path
from typing import Any

from node import KIB, MIB, talus
from wire import CONNECTION_LOST, response_on

from .audit import require_no_damage
from .calls import create_bucket, insist, require_success
from .content import near_copy
from .nodes.cluster import REWRITTEN, WRITTEN, Cluster, now
from .nodes.member import Member
from .violation import Violation

BUCKET = "/torture-repack"
PAUSE_BETWEEN_RUNS_S = (2, 12)
# More than the sockets between a node and a client that does not read can hold.
DOWNLOAD_BYTES = 6 * MIB
COMMAND_TRIES = 3
# A backup or a run takes longer as the store grows.
COMMAND_PATIENCE_S = 400
IDLE_PATIENCE_S = 15


def run_fsck(folder: Path) -> Any:
    result = talus("fsck", "--data", folder, "--json")
    if result.returncode not in (0, 3):
        raise Violation("fsck", f"{folder}: {result.stderr}")
    return json.loads(result.stdout)


def remove_kept_extents(cluster: Cluster, member: Member) -> None:
    """A crash can leave a flipped extent without a row, which only its operator may remove."""
    log = member.log.read_text(errors="replace")
    named = re.findall(r"extent (\w+) has no row and is damaged", log)
    for name in member.flipped_extents.intersection(named):
        path = member.disk.data / "packs" / f"{name}.extent"
        if path.exists():
            require_no_damage(cluster, member)
            path.unlink()
            cluster.figures["flipped extents removed as advised"] += 1


class Repack:
    def __init__(self, cluster: Cluster, rng: random.Random):
        self.cluster = cluster
        self.rng = rng
        self.download = rng.randbytes(DOWNLOAD_BYTES // 2).hex().encode()
        self.is_run_awaited = False

    def set_up(self) -> None:
        create_bucket(self.cluster, BUCKET, is_versioned=False)

    def take_turn(self, stopping: threading.Event, rng: random.Random) -> None:
        """Orders a run, which any fault may then strike."""
        if stopping.wait(rng.uniform(*PAUSE_BETWEEN_RUNS_S)) or self.is_run_awaited:
            return
        member = rng.choice(self.cluster.members)
        wire = member.admin_wire()
        if require_success(member, "run repack", lambda: wire.call("POST", "/admin/repack/run")):
            self.cluster.figures["runs of repack ordered"] += 1

    def command(self, member: Member, *arguments: str) -> None:
        """No fault strikes meanwhile, but a busy machine can cause an election at any time."""
        for _ in range(COMMAND_TRIES):
            process = member.begin_command(*arguments)
            try:
                self.cluster.wait_until(
                    lambda: process.poll() is not None, f"{arguments} ends", COMMAND_PATIENCE_S
                )
            finally:
                process.kill()
            if process.wait() == 0:
                return
            for each in self.cluster.members:
                remove_kept_extents(self.cluster, each)
        raise Violation("answer", f"{arguments} fails on {member}:\n{member.last_lines()}")

    def run_to_the_end(self, member: Member) -> None:
        self.is_run_awaited = True
        self.command(member, "repack", "run")
        self.is_run_awaited = False
        self.cluster.figures["runs of repack awaited"] += 1

    def put(self, member: Member, key: str) -> bytes:
        body = self.download = near_copy(self.download, self.rng)
        insist(self.cluster, "put", lambda: member.wire().call("PUT", f"{BUCKET}/{key}", body))
        return body

    def read_slowly(self, member: Member) -> None:
        """While the download rests, its object is replaced, and its chunks move to new extents."""
        body = self.put(member, "download")
        with member.wire().begin("GET", f"{BUCKET}/download") as connection:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 128 * KIB)
            response = response_on(connection)
            if response.status == 503:
                return
            self.put(member, "download")
            self.run_to_the_end(member)
            try:
                is_whole = response.read() == body
            except CONNECTION_LOST as failure:
                raise Violation("lost", f"{member} cut a slow download short: {failure!r}")
        if not is_whole:
            raise Violation("wrong bytes", f"{member} gave them to a slow download")
        self.cluster.figures["slow downloads"] += 1

    def back_up(self, member: Member) -> None:
        """Each backup adds to the last, and must restore to a folder that lacks nothing."""
        backups = self.cluster.folder / "backups"
        restored = self.cluster.folder / "restored"
        self.command(member, "backup", "--to", str(backups))
        result = talus("restore", "--from", backups, "--data", restored)
        if result.returncode:
            raise Violation("lost", f"a backup cannot be restored: {result.stderr}")
        report = run_fsck(restored)
        if not report["clean"]:
            raise Violation("lost", f"a restored backup is not clean: {report}")
        shutil.rmtree(restored)
        self.cluster.figures["backups restored"] += 1

    def require_busy(self) -> None:
        """The clients must still be running, since a short run may not have got that far."""
        deadline = now() + IDLE_PATIENCE_S
        while idle := [name for name in (WRITTEN, REWRITTEN) if not self.cluster.figures[name]]:
            if now() > deadline:
                raise Violation("idle repack", f"{idle} stayed at 0, so the run shows nothing")
            self.cluster.sleep(0.5)
            self.cluster.add_up_counters()
