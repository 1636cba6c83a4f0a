"""One node: its process under chaos.so, its disk and its addresses."""

import ipaddress
import json
import signal
import subprocess
import tempfile
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from node import ACCESS_KEY, BUILD, ROOT_KEYS, SECRET_KEY, clean_environment
from wire import CONNECTION_LOST, Wire

from .control import chaos_environment, create_control
from .mounts import Mounts
from .power import Disk

# Below the ports that the kernel gives to outgoing connections.
S3_PORT = 19000
ADMIN_PORT = 19001
PEER_PORT = 19002
CHANNEL_PORT = 19003
KV_PORT = 19004
SOCKET_TIMEOUT_S = 60


class TimedWire(Wire):
    def connect(self) -> HTTPConnection:
        return HTTPConnection(self.address, timeout=SOCKET_TIMEOUT_S)


class Member:
    def __init__(self, folder: Path, subnet: str, number: int, drives: int):
        self.number = number
        self.name = f"node{number}"
        self.host = f"{subnet}.{number}"
        self.peer_address = f"{self.host}:{PEER_PORT}"
        self.folder = folder / self.name
        self.folder.mkdir()
        self.disk = Disk(self.folder)
        self.log = self.folder / "log"
        self.control = create_control(self.folder)
        self.control.own_address = int(ipaddress.IPv4Address(self.host))
        self.control.peer_port = PEER_PORT
        self.mounts = Mounts(self.folder, self.control, drives)
        self.process: subprocess.Popen[bytes] | None = None
        self.allowed_exits: set[int] = set()
        self.is_paused = False
        self.flipped_extents: set[str] = set()

    def __repr__(self) -> str:
        return self.name

    def start(self, flags: list[str], sabotage: str | None) -> None:
        assert self.process is None
        command = [str(BUILD / ("talus-sabotaged" if sabotage else "talus")), "serve"]
        command += ["--data", str(self.disk.data), "--listen", f"{self.host}:{S3_PORT}"]
        command += ["--admin-listen", f"{self.host}:{ADMIN_PORT}"]
        command += ["--channel-listen", f"{self.host}:{CHANNEL_PORT}"]
        command += ["--kv-listen", f"{self.host}:{KV_PORT}", *flags]
        command += [f"--drive={path}" for path in self.mounts.paths]
        env = chaos_environment(self.folder) | {
            "SABOTAGE": sabotage or "",
            "TALUS_CLUSTER_SECRET": "the secret of the torture test",
            "TALUS_MASTER_KEY": "7a" * 32,
        }
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                command, env=clean_environment() | ROOT_KEYS | env, stdout=log, stderr=log
            )

    def exit_status(self) -> int | None:
        """Of a process that has ended and is not reaped yet."""
        return self.process.poll() if self.process else None

    def send(self, number: signal.Signals) -> None:
        if self.process:
            self.process.send_signal(number)

    def reap(self) -> int:
        assert self.process
        status = self.process.wait()
        self.process = None
        self.is_paused = False
        self.disk.absorb_log()
        return status

    def note(self, text: str) -> None:
        """Puts the test's own steps among the node's log lines."""
        with self.log.open("a") as log:
            print(f"--- {text}", file=log)

    def last_lines(self) -> str:
        return "".join(self.log.read_text(errors="replace").splitlines(keepends=True)[-8:])

    def wire(self, port: int = S3_PORT, service: str = "s3") -> TimedWire:
        """It signs by the node's clock, which would refuse any other."""
        skew = self.control.clock_offset_s
        return TimedWire(f"{self.host}:{port}", ACCESS_KEY, SECRET_KEY, service=service, skew=skew)

    def admin_wire(self) -> TimedWire:
        return self.wire(ADMIN_PORT, "talus")

    def ask(self, path: str) -> bytes | None:
        """None unless the admin listener answers with a 200."""
        try:
            reply = self.admin_wire().call("GET", path)
        except CONNECTION_LOST:
            return None
        return bytes(reply.body) if reply.status == 200 else None

    def ask_json(self, path: str) -> Any:
        return json.loads(self.ask(path) or "null")

    def begin_command(self, *arguments: str) -> subprocess.Popen[bytes]:
        """`talus admin`, by the node's clock. What it prints goes to the node's log."""
        folder = Path(tempfile.mkdtemp(prefix="command-", dir=self.folder))
        create_control(folder).clock_offset_s = self.control.clock_offset_s
        env = chaos_environment(folder) | {"TALUS_ADMIN_URL": f"http://{self.host}:{ADMIN_PORT}"}
        with self.log.open("ab") as log:
            return subprocess.Popen(
                [BUILD / "talus", "admin", *arguments],
                env=clean_environment() | ROOT_KEYS | env,
                stdout=log,
                stderr=log,
            )

    def is_ready(self) -> bool:
        return self.ask("/health/ready") is not None

    def metrics(self) -> dict[str, float]:
        """Empty if the node does not answer."""
        lines = (self.ask("/metrics") or b"").decode().splitlines()
        samples = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return {name: float(value) for name, value in samples}

    def files(self) -> list[Path]:
        """Those in packs/, in the data folder and on every drive."""
        folders = [self.disk.data, *self.mounts.paths]
        return sorted(path for folder in folders for path in folder.glob("packs/*"))

    def packs(self) -> list[Path]:
        return [path for path in self.files() if path.suffix == ".pack"]

    def extents(self) -> list[Path]:
        """With those that are still being written."""
        return [path for path in self.files() if path.suffix in (".extent", ".draft")]
