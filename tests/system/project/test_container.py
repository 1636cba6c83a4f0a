"""The image, run with the arguments and the environment of the shipped files."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from node import BUILD, MIB, ROOT, SECRET_KEY

pytestmark = [pytest.mark.plain, pytest.mark.long, pytest.mark.xdist_group("container")]
# Only Debian's Python has PyYAML, and the current clients' collects these tests too.
yaml = pytest.importorskip("yaml")
from containers import Container, Image, Network  # noqa: E402
from deployments import FILES, read_plans  # noqa: E402


@pytest.fixture(scope="module")
def archive():
    with tempfile.TemporaryDirectory() as folder:
        script = ROOT / "scripts/package/build_image.py"
        modules = ROOT / "build/console/node_modules"
        subprocess.run([script, BUILD / "talus", modules, folder], check=True)
        yield Path(folder) / "talus-image.tar"


@pytest.fixture(scope="module")
def image(archive):
    if os.geteuid() != 0:
        pytest.skip("only root can start a container")
    (archive.parent / "root").mkdir()
    return Image(archive, archive.parent / "root")


@pytest.fixture
def deploy(image, tmp_path):
    network = Network(tmp_path)
    containers = []

    def make(name):
        for plan in read_plans(name, image, tmp_path):
            containers.append(Container(image, network, plan, tmp_path / f"{plan.host}.log"))
        return containers

    yield make
    for container in containers:
        container.close()
        print(container.log.read_text())
    network.hub.close()


def start(containers):
    for container in containers:
        container.launch()
    for container in containers:
        container.await_healthy()


def inspect(reference):
    command = ["skopeo", "inspect", "--config", "--raw", reference]
    return json.loads(subprocess.check_output(command))


def test_both_archives_hold_one_small_image_with_a_health_check(archive):
    config = inspect(f"docker-archive:{archive}")
    assert config == inspect(f"oci-archive:{archive.with_suffix('.oci.tar')}")
    assert config["config"]["Healthcheck"]["Test"] == ["CMD", "/usr/bin/talus", "health"]
    assert archive.stat().st_size < 40 * MIB
    # With an index, Podman would read it as OCI, and drop the health check.
    assert b"index.json" not in subprocess.check_output(["tar", "-tf", archive])


def test_it_has_one_program_and_the_licences(image):
    assert os.listdir(image.root / "usr/bin") == ["talus"]
    credited = {path.parent.name for path in image.root.glob("usr/share/doc/*/copyright")}
    assert {"libc6", "libssl3", "libraft-dev", "ca-certificates", "preact"} <= credited
    assert (image.root / "etc/ssl/certs/ca-certificates.crt").read_text().count("BEGIN") > 100


@pytest.mark.parametrize("name", ["compose.yaml", "kubernetes.yaml"])
def test_one_node_serves_stops_and_keeps_its_data(deploy, name, rng):
    (node,) = deploy(name)
    start([node])
    status = Path(f"/proc/{node.pid}/status").read_text()
    assert "Uid:\t65532" in status and f"\t{node.pid}\t1\n" in status
    data = rng.randbytes(MIB)
    node.s3("PUT", "/data/key", data)
    assert "data" in node.run("/usr/bin/talus", "admin", "bucket", "list").stdout
    node.stop()
    assert "will not be noticed" not in node.log.read_text()
    assert "is ignored" not in node.log.read_text() and SECRET_KEY not in node.log.read_text()
    start([node])
    assert node.s3("GET", "/data/key") == data


def test_made_up_keys_stay_out_of_the_log(deploy):
    (node,) = deploy("compose.yaml")
    node.env = node.image.env
    start([node])
    assert node.run("/usr/bin/talus", "admin", "status").returncode == 0
    secret = (node.plan.mounts["/data"] / "root-keys").read_text().split("=")[-1].strip()
    assert secret not in node.log.read_text()


def test_it_can_convert_character_sets(deploy):
    (node,) = deploy("compose.yaml")
    config = node.plan.mounts["/state"] / "talus.conf"
    config.write_text("log-format = json\n", encoding="utf-16")
    node.env["TALUS_CONFIG"] = "/state/talus.conf"
    node.launch().await_log('"message"')


def test_clients_of_one_node_reach_no_second_replica():
    service, *_ = yaml.safe_load_all((FILES / "kubernetes.yaml").read_text())
    assert service["spec"]["selector"]["statefulset.kubernetes.io/pod-name"] == "talus-0"


def test_three_nodes_found_one_cluster(deploy):
    nodes = deploy("compose-cluster.yaml")
    start(nodes)
    nodes[0].s3("PUT", "/data/key", b"one store")
    assert [node.s3("GET", "/data/key") for node in nodes] == [b"one store"] * 3


def test_the_first_pod_comes_back_empty_and_all_have_new_addresses(deploy, rng):
    first, *others = pods = deploy("kubernetes-cluster.yaml")
    start(pods)
    data = rng.randbytes(MIB)
    first.s3("PUT", "/data/key", data)
    for pod in pods:
        pod.stop()
    for path in first.plan.mounts["/data"].iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    first.launch().await_log("has not said whether it holds a store")
    assert first.run("/usr/bin/talus", "health", "live").returncode == 0
    assert first.run(*first.plan.ready_check).returncode == 1
    start(others)
    first.await_healthy()
    assert "founding" not in first.log.read_text()
    assert first.s3("GET", "/data/key") == data
