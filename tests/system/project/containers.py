"""Runs the image's unpacked root as a container runtime would: as PID 1 and as the image's user, on
a read-only root, and in a network of the test's own that leads nowhere else."""

import ctypes
import json
import os
import shlex
import signal
import subprocess
import tarfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from cluster import PatientWire
from node import ACCESS_KEY, SECRET_KEY, wait_until

CLONE_NEWNET = 0x40000000


class Image:
    def __init__(self, archive, root):
        self.root = root
        with tarfile.open(archive) as files:
            (manifest,) = json.load(files.extractfile("manifest.json"))
            self.config = json.load(files.extractfile(manifest["Config"]))["config"]
            layer = files.extractfile(manifest["Layers"][0]).read()
        subprocess.run(["tar", "-xzp", "--numeric-owner", "-C", root], input=layer, check=True)
        root.chmod(0o755)
        self.env = dict(line.split("=", 1) for line in self.config["Env"])
        self.user, self.group = map(int, self.config["User"].split(":"))


class Namespace:
    """A network namespace, which lasts as long as the process that holds it."""

    def __init__(self):
        command = ["unshare", "--net", "sh", "-c", "echo; read _"]
        self.holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        if not self.holder.stdout.readline():
            pytest.skip("cannot make a network namespace")
        self.path = f"/proc/{self.holder.pid}/ns/net"

    def ip(self, *lines):
        command = ["nsenter", f"--net={self.path}", "ip", "-batch", "-"]
        subprocess.run(command, input="\n".join(lines), text=True, check=True)

    def call(self, function, *arguments):
        def enter_and_call():
            with open(self.path) as namespace:
                assert ctypes.CDLL(None).setns(namespace.fileno(), CLONE_NEWNET) == 0
            return function(*arguments)

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(enter_and_call).result()

    def close(self):
        self.holder.communicate()


class Network:
    def __init__(self, folder):
        self.hub = Namespace()
        self.hub.ip("link add hub type bridge", "link set hub up")
        self.hosts = folder / "hosts"
        self.hosts.touch(0o644)
        self.addresses = {}
        self.count = 0

    def attach(self, name):
        """The name gets a new address each time, as a pod's does."""
        own = Namespace()
        self.count += 1
        self.addresses[name] = f"192.0.2.{self.count}"
        self.hub.ip(
            f"link add port{self.count} type veth peer name eth0 netns {own.holder.pid}",
            f"link set port{self.count} master hub up",
        )
        own.ip(f"address add {self.addresses[name]}/24 dev eth0", "link set eth0 up")
        own.ip("link set lo up")
        self.hosts.write_text("".join(f"{ip} {host}\n" for host, ip in self.addresses.items()))
        return own


class Container:
    def __init__(self, image, network, plan, log):
        self.image, self.network, self.plan, self.log = image, network, plan, log
        self.env = image.env | plan.env
        self.process = None

    def as_user(self, command):
        ids = [f"--setuid={self.image.user}", f"--setgid={self.image.group}"]
        variables = [f"{name}={value}" for name, value in self.env.items()]
        jail = ["/usr/bin/unshare", f"--root={self.image.root}", *ids]
        return ["env", "--ignore-environment", *variables, *jail, *command]

    def launch(self):
        root = self.image.root
        self.namespace = self.network.attach(self.plan.host)
        steps = [["mount", "--bind", "-o", "ro", root, root]]
        steps.append(["mount", "-t", "proc", "proc", root / "proc"])
        for target, source in (self.plan.mounts | {"/etc/hosts": self.network.hosts}).items():
            point = root / target.lstrip("/")
            if not point.exists():
                point.mkdir() if source.is_dir() else point.touch()
            steps.append(["mount", "--bind", source, point])
        command = self.image.config["Entrypoint"] + (self.plan.args or self.image.config["Cmd"])
        steps.append(["exec", *self.as_user(command)])
        script = " && ".join(shlex.join(map(str, step)) for step in steps)
        enter = ["nsenter", f"--net={self.namespace.path}"]
        enter += ["unshare", "--mount", "--pid", "--kill-child"]
        with self.log.open("w") as log:
            self.process = subprocess.Popen([*enter, "sh", "-c", script], stderr=log)
        return self

    @property
    def pid(self):
        own = self.process.pid
        return int(Path(f"/proc/{own}/task/{own}/children").read_text())

    def run(self, *command):
        enter = ["nsenter", f"--target={self.pid}", "--net", "--mount", "--pid"]
        return subprocess.run([*enter, *self.as_user(command)], capture_output=True, text=True)

    def await_log(self, text):
        def has_logged():
            assert self.process.poll() is None, self.log.read_text()
            return text in self.log.read_text()

        wait_until(has_logged, f"{self.plan.host} logs '{text}'")

    def await_healthy(self):
        self.await_log("is ready")
        wait_until(lambda: self.run(*self.plan.ready_check).returncode == 0, "it is healthy")

    def s3(self, *request):
        wire = PatientWire(f"{self.network.addresses[self.plan.host]}:9000", ACCESS_KEY, SECRET_KEY)
        return self.namespace.call(wire.ok, *request).body

    def stop(self):
        os.kill(self.pid, signal.Signals[self.image.config["StopSignal"]])
        assert self.process.wait(timeout=self.plan.grace_seconds) == 0, self.log.read_text()
        self.close()

    def close(self):
        if self.process:
            # Changing the user undoes --kill-child, so the node is killed itself, if it runs.
            if self.process.poll() is None:
                with suppress(ValueError, ProcessLookupError):
                    os.kill(self.pid, signal.SIGKILL)
            self.process.kill()
            self.process.wait()
            self.namespace.close()
        self.process = None
