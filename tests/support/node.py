"""Runs the talus binary on loopback, in a folder of its own."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from wire import Wire

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("TEST_BUILD", "build")
IS_SANITIZED = BUILD.name == "sanitize"
ACCESS_KEY = "test-access-key"
SECRET_KEY = "test/secret+key"
ROOT_KEYS = {"TALUS_ROOT_ACCESS_KEY": ACCESS_KEY, "TALUS_ROOT_SECRET_KEY": SECRET_KEY}
ANY_PORTS = ["--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"]
FAST_GC = ["--gc-grace", "1s", "--gc-interval", "200ms"]
FAST_GC += ["--orphan-grace", "1s", "--orphan-interval", "500ms"]
# These rows are there for as long as the node is.
PERMANENT_FAMILIES = {"!s3|bucket|gen|", "!s3|gc|fence", "!cluster|roster", "!raft|term"}
PERMANENT_FAMILIES |= {"!projector|log|", "!projector|offset|", "!cluster|format"}
PERMANENT_FAMILIES |= {"!cluster|trusted-time", "!channel|former|"}
PERMANENT_FAMILIES |= {"!repack|backfill", "!repack|chunks"}
TRAIL_FAMILY = "!audit|trail|"
PERMANENT_FAMILIES |= {TRAIL_FAMILY}
KIB = 1024
MIB = 1024 * KIB
# Nodes note where their stores are, which must not be in the real home folder.
STATE_HOME = tempfile.TemporaryDirectory(prefix="talus-state-")


def wait_until(holds, what, seconds=90):
    """The limit is only there to end a hang."""
    deadline = time.monotonic() + seconds
    while not (result := holds()):
        assert time.monotonic() < deadline, f"never happened: {what}"
        time.sleep(0.02)
    return result


def has_no_backlog(metrics):
    names = ["talus_change_log_entries", "talus_channels_to_clear"]
    return all(metrics.get(name) == 0 for name in names)


def clean_environment():
    """Without the user's own settings, so that no test can reach a real node or AWS."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("TALUS_", "AWS_")) and not name.lower().endswith("_proxy")
    } | {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "XDG_STATE_HOME": STATE_HOME.name,
    }


def empty_folder(folder):
    """The folder itself stays, or pytest would hand its path to another test."""
    shutil.rmtree(folder)
    folder.mkdir()


def talus(*arguments, env=None):
    """Runs a command that ends by itself."""
    return subprocess.run(
        [BUILD / "talus", *map(str, arguments)],
        env=clean_environment() | (env or {}),
        capture_output=True,
        text=True,
        timeout=120,
    )


def run_script(script, folder, env):
    """Runs a block of the manual, with the built talus first on the path."""
    env = clean_environment() | {name: str(value) for name, value in env.items()}
    env["PATH"] = f"{BUILD}:{env['PATH']}"
    command = ["bash", "-euo", "pipefail", "-c", script]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=200)


def refusal(folder, *flags, env=ROOT_KEYS, status=1):
    """The message of a node that must not start."""
    result = talus("serve", "--data", folder, *ANY_PORTS, *flags, env=env)
    assert result.returncode == status, result.stderr
    return result.stderr


class Node:
    def __init__(self, folder, flags=(), env=None):
        self.folder = folder
        self.flags = list(flags)
        self.env = {"TALUS_DISK_RESERVE": "16MiB"} | (ROOT_KEYS if env is None else env)
        self.program = [BUILD / "talus", "serve"]
        self.process = None
        self.lines = []

    @property
    def log(self):
        return "".join(self.lines)

    def start(self):
        return self.launch().await_ready()

    def launch(self):
        self.old_line_count = len(self.lines)
        self.process = subprocess.Popen(
            [*self.program, "--data", self.folder, *ANY_PORTS, *self.flags],
            env=clean_environment() | self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.log_reader = threading.Thread(target=self.lines.extend, args=[self.process.stdout])
        self.log_reader.start()
        return self

    def await_log(self, pattern):
        """Returns the first match in what it has logged since it was last launched."""
        first_line = self.old_line_count

        def search():
            assert self.process.poll() is None, f"it has ended:\n{self.wait()}\n{self.log}"
            return re.search(pattern, "".join(self.lines[first_line:]))

        return wait_until(search, f"the node logs '{pattern}'")

    def await_ready(self):
        return self.await_addresses("ready")

    def await_listening(self):
        return self.await_addresses("listening")

    def await_addresses(self, stage):
        line = self.await_log(stage + r': S3 at (https?://(\S+)), admin at https?://([^\s"]+)\W')
        self.url, self.address, self.admin_address = line.groups()
        self.wire = Wire(self.address, ACCESS_KEY, SECRET_KEY)
        self.admin_wire = Wire(self.admin_address, ACCESS_KEY, SECRET_KEY, service="talus")
        return self

    def is_running(self):
        return self.process is not None and self.process.poll() is None

    def wait(self):
        status = self.process.wait(timeout=120)
        self.log_reader.join()
        self.process.stdout.close()
        return status

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.wait() == 0, self.log

    def kill(self):
        assert self.is_running(), self.log
        self.process.kill()
        self.wait()

    def restart(self, *flags):
        self.stop()
        self.flags += flags
        self.start()

    def admin(self, *arguments):
        env = ROOT_KEYS | {"TALUS_ADMIN_URL": f"http://{self.admin_address}"}
        return talus("admin", *arguments, env=env)

    def status(self):
        return json.loads(self.admin_wire.ok("GET", "/admin/status").body)

    def metrics_text(self):
        return self.admin_wire.send("GET", "/metrics").body.decode()

    def metrics(self):
        samples = (line for line in self.metrics_text().splitlines() if line[0] != "#")
        return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in samples)}

    def heap_bytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"RssAnon:\s*(\d+)", status)[1]) * KIB

    def packs(self):
        return sorted((self.folder / "packs").glob("*.pack"))

    def pack_bytes(self):
        """What the file system has given them, so holes do not count."""
        total = 0
        for pack in self.packs():
            try:
                total += pack.stat().st_blocks * 512
            except FileNotFoundError:
                continue
        return total

    def census(self):
        """The rows of each key family. The node must be stopped."""
        text = subprocess.check_output([BUILD / "census", self.folder], text=True)
        return {family: int(count) for family, count in map(str.split, text.splitlines())}

    def is_idle(self):
        status = json.loads(self.admin_wire.ok("GET", "/admin/gc").body)
        pending = ["queue_depth", "staging_uploads", "pending_releases", "pending_buckets"]
        return not any(status[name] for name in pending)

    def is_drained(self):
        return self.is_idle() and self.status()["chunks"] == 0 and has_no_backlog(self.metrics())

    def assert_ends_empty(self):
        """Once every bucket is deleted, collection alone must leave no row and no pack space."""
        wait_until(self.is_drained, "collection has drained")
        wait_until(lambda: self.pack_bytes() == 0, "the packs are gone")
        entries = [n for name, n in self.metrics().items() if name.startswith("talus_audit_entr")]
        self.stop()
        census = self.census()
        assert set(census) <= PERMANENT_FAMILIES
        # Each part of the audit trail has a row for each entry, and one for its tail.
        assert census.get(TRAIL_FAMILY, 0) == sum(count + 1 for count in entries if count)
