"""scripts/run --nodes."""

import os
import random
import re
import shutil
import signal
import socket
import subprocess
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest
from cluster import CLUSTER_KEYS, PatientWire, reserve_port
from node import ACCESS_KEY, ROOT, SECRET_KEY, clean_environment, wait_until

pytestmark = pytest.mark.plain


@pytest.fixture
def first_port():
    """Of three nodes' worth, below those that the kernel hands out."""
    for port in random.sample(range(20000, 32000, 30), 50):
        with ExitStack() as holders:
            try:
                for offset in [0, 1, 2, 10, 11, 12, 20, 21, 22]:
                    holders.enter_context(reserve_port(port=port + offset))
            except OSError:
                continue
            yield port
            return
    raise AssertionError("found no free ports")


class Run:
    def __init__(self, script, arguments, env):
        self.process = subprocess.Popen(
            # As in the background of a script.
            ["env", "--ignore-signal=INT", ROOT / "scripts" / script, *map(str, arguments)],
            env=clean_environment() | {"TALUS_DISK_RESERVE": "16MiB"} | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self.lines = []
        self.log_reader = threading.Thread(target=self.lines.extend, args=[self.process.stdout])
        self.log_reader.start()

    @property
    def log(self):
        return "".join(self.lines)

    def await_log(self, text):
        wait_until(lambda: text in self.log or self.process.poll() is not None, f"it says '{text}'")
        assert text in self.log

    def await_ready(self):
        self.await_log(" s3 ls\n")
        self.pids = [int(pid) for pid in re.findall(r"# node\d: process (\d+)", self.log)]
        self.setup = re.search(r"# Talus is ready.* s3 ls\n", self.log, re.S)[0]
        self.keys = re.search(r"KEY_ID=(.*)\n.*ACCESS_KEY='(.*)'", self.setup).groups()
        self.addresses = re.findall(r"# node\d: .* S3 at http://(\S+),", self.log)
        return self

    def call(self, number, *request):
        return PatientWire(self.addresses[number - 1], *self.keys).call(*request)

    def wait(self):
        """The log ends only once every node has."""
        status = self.process.wait(timeout=120)
        self.log_reader.join()
        self.process.stdout.close()
        return status

    def stop(self):
        self.process.terminate()
        assert self.wait() == 0


@pytest.fixture
def run(tmp_path, first_port):
    runs = []

    def start(*arguments, env=None, script="run"):
        place = ["--data", tmp_path / "my data", "--first-port", first_port]
        runs.append(Run(script, [*place, *arguments], env or {}))
        return runs[-1]

    yield start
    for each in runs:
        each.process.terminate()
        each.wait()
        print(each.log[-6000:])
    shutil.rmtree(tmp_path)


def test_three_nodes_start_outlive_one_and_start_again(run, tmp_path, first_port):
    first = run("--nodes", "3", "--gc-grace", "7s").await_ready()
    assert first.addresses == [f"127.0.0.1:{first_port + offset}" for offset in [0, 10, 20]]
    assert first.log.count("# Talus is ready") == 1
    data = tmp_path / "my data"
    for name in ["root-keys", "cluster-secret"]:
        assert (data / name).stat().st_mode & 0o777 == 0o600
    assert (data / "cluster-secret").read_text().split("=")[1].strip() not in first.log
    script = f'{first.setup}\n"$0" admin node list'
    shell = ["bash", "-euc", script, ROOT / "build" / "talus"]
    output = subprocess.check_output(shell, env=clean_environment(), text=True)
    assert output.count(" active ") == 3
    for pid in first.pids:
        assert b"--gc-grace\x007s" in Path(f"/proc/{pid}/cmdline").read_bytes()

    os.kill(first.pids[0], signal.SIGKILL)
    first.await_log("node1 has ended")
    first.call(2, "PUT", "/data")
    assert first.call(3, "PUT", "/data/key", b"kept").status == 200
    # As a terminal does on Ctrl-C.
    os.killpg(first.process.pid, signal.SIGINT)
    assert first.wait() == 0
    assert first.log.count("stopping on SIG") == 2

    fewer = run("--nodes=1", script="run-cluster")
    assert (fewer.wait(), "give --nodes 3" in fewer.log) == (2, True)

    # Without its folder, the first node must not found a cluster of its own.
    shutil.rmtree(data / "node1")
    again = run("--nodes=3").await_ready()
    assert again.keys == first.keys
    assert again.call(1, "GET", "/data/key").body == b"kept"
    again.stop()
    assert again.log.count("stopping on SIGTERM") == 3


def test_a_cluster_grows_with_the_keys_of_the_environment(run, tmp_path):
    alone = run("--nodes", "1", env=CLUSTER_KEYS).await_ready()
    assert alone.keys == (ACCESS_KEY, SECRET_KEY)
    assert alone.call(1, "PUT", "/data").status == 200
    alone.stop()
    pair = run("--nodes", "2", env=CLUSTER_KEYS).await_ready()
    assert pair.call(2, "HEAD", "/data").status == 200
    assert sorted(os.listdir(tmp_path / "my data")) == ["node1", "node2"]
    pair.process.kill()
    pair.wait()
    assert pair.log.count("stopping on SIGTERM") == 2


def test_a_node_that_cannot_start_stops_the_others(run, first_port):
    with socket.create_server(("127.0.0.1", first_port + 10)):
        failed = run("--nodes", "3")
        assert failed.wait() == 1
    assert re.search(r"node2 .* fatal .*Address already in use", failed.log)
    assert re.search(r"node1 .* stopping on SIGTERM", failed.log)
    assert "# Talus is ready" not in failed.log


@pytest.mark.parametrize(
    "arguments, env, cause",
    [
        (["--nodes", "0"], {}, "'0' is not a number from 1 to 9"),
        (["--nodes=10"], {}, "'10' is not a number from 1 to 9"),
        (["--nodes"], {}, "--nodes needs a value"),
        ([], {}, "--first-port needs --nodes"),
        (["--nodes=3", "--first-port=65520"], {}, "is not a number from 1 to 65513"),
        (["--nodes=3", "--peer-listen", "127.0.0.1:0"], {}, "--peer-listen is for one node"),
        (["--nodes=3", "--listen=127.0.0.1:0"], {}, "--listen is for one node"),
        (["--nodes=3"], {"TALUS_ADMIN_LISTEN": "127.0.0.1:0"}, "TALUS_ADMIN_LISTEN is for one"),
        (["--nodes=3", "--colour"], {}, "unknown option --colour"),
    ],
)
def test_what_cannot_work_is_refused(run, arguments, env, cause):
    # Without the check of the packages and the build, which takes a second each time.
    refused = run(*arguments, env=env, script="run-cluster")
    assert (refused.wait(), cause in refused.log) == (2, True)
