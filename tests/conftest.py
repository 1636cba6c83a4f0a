"""Fixtures for tests that talk to a running node."""

import os
import random
import shutil
import uuid

import boto3
import pytest
from access import Caller
from botocore.config import Config
from channels import CHANNEL_FLAGS
from cluster import Cluster
from kv import KV_FLAGS
from mounts import Mounts
from node import ACCESS_KEY, MIB, SECRET_KEY, Node, clean_environment, empty_folder
from oidc import MockProvider, RealProvider
from other_servers import Garage, Minio

SEED = os.environ.get("TEST_SEED", "1")
# boto3 reads this process's environment.
safe_environment = clean_environment()
os.environ.clear()
os.environ.update(safe_environment)


def pytest_report_header():
    return f"TEST_SEED={SEED}, boto3 {boto3.__version__}"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """What boto3 and aws-cli send differs much between Debian's and the current ones."""
    for item in items:
        uses_boto3 = {"s3", "ann"} & set(item.fixturenames)
        if uses_boto3 or "aws_cli" in item.name or item.path.parent.name == "clients":
            item.add_marker("current")
        if {"new_server", "shared_minio"} & set(item.fixturenames):
            item.add_marker("other_server")


@pytest.fixture
def rng(request):
    return random.Random(f"{SEED} {request.node.name}")


@pytest.fixture
def new_node(tmp_path):
    """Makes nodes for one test alone. Each must stop cleanly, which is when leaks are reported."""
    nodes = []

    def make(*flags, env=None):
        nodes.append(Node(tmp_path / f"node{len(nodes)}", flags, env))
        return nodes[-1]

    yield make
    for made in nodes:
        if made.is_running():
            made.stop()
        print(made.log[-4000:])
    empty_folder(tmp_path)


@pytest.fixture
def cluster(tmp_path):
    """Has no nodes yet."""
    made = Cluster(tmp_path)
    yield made
    made.close()


@pytest.fixture
def new_server(tmp_path_factory):
    """Starts another S3 server, of a class in other_servers.py, for one test alone."""
    servers = []

    def make(kind, *arguments):
        servers.append(kind(tmp_path_factory.mktemp("other") / "server", *arguments))
        return servers[-1].start()

    yield make
    for made in servers:
        made.close()
        shutil.rmtree(made.folder)


@pytest.fixture
def minio(new_server):
    return new_server(Minio, Minio.KMS)


@pytest.fixture
def garage(new_server):
    return new_server(Garage)


@pytest.fixture(scope="module")
def shared_minio(tmp_path_factory):
    made = Minio(tmp_path_factory.mktemp("other") / "server", Minio.KMS)
    try:
        yield made.start()
    finally:
        made.close()
        shutil.rmtree(made.folder)


@pytest.fixture
def new_provider(tmp_path_factory):
    """Starts a mock OpenID Connect provider, for one test alone."""
    providers = []

    def make(**settings):
        providers.append(MockProvider(tmp_path_factory.mktemp("provider"), **settings))
        return providers[-1]

    yield make
    for made in providers:
        made.close()


@pytest.fixture
def provider(new_provider):
    return new_provider()


@pytest.fixture
def real_provider():
    made = RealProvider()
    yield made
    made.close()


@pytest.fixture
def mounts(new_node):
    """It ends before the nodes' folders are deleted."""
    made = Mounts()
    yield made
    made.close()


@pytest.fixture(scope="session")
def node(tmp_path_factory):
    flags = ["--domain", "s3.test", *CHANNEL_FLAGS, *KV_FLAGS]
    shared = Node(tmp_path_factory.mktemp("shared"), flags).start()
    yield shared
    shared.stop()
    shutil.rmtree(shared.folder)


@pytest.fixture(scope="module")
def ann(node):
    return Caller(node, "ann")


@pytest.fixture(scope="module")
def bob(node):
    return Caller(node, "bob")


@pytest.fixture(scope="module")
def nobody(node):
    return Caller(node)


@pytest.fixture
def wire(node):
    return node.wire


@pytest.fixture
def s3(node):
    config = Config(
        signature_version="s3v4",
        s3={"addressing_style": "path"},
        retries={"total_max_attempts": 1},
    )
    keys = {"aws_access_key_id": ACCESS_KEY, "aws_secret_access_key": SECRET_KEY}
    return boto3.client("s3", "us-east-1", endpoint_url=node.url, config=config, **keys)


@pytest.fixture
def bucket(wire):
    name = f"b-{uuid.uuid4().hex}"
    wire.ok("PUT", f"/{name}")
    return name


@pytest.fixture
def path(bucket):
    """Of an object that is not there yet."""
    return f"/{bucket}/key"


@pytest.fixture
def old(wire, path):
    """An object that the test's requests must leave as it is."""
    wire.ok("PUT", path, b"old")
    yield path
    assert wire.read(path) == b"old"


@pytest.fixture
def used(new_node, rng):
    """A stopped node that holds one object."""
    node = new_node().start()
    node.data = rng.randbytes(MIB)
    node.wire.ok("PUT", "/data")
    node.wire.ok("PUT", "/data/key", node.data)
    node.stop()
    return node


@pytest.fixture(scope="session")
def browsers(tmp_path_factory):
    """Starts each kind of browser when a test first needs it."""
    # Only Debian's Python has Selenium, and the current clients' collects these tests too.
    from console import Console

    started = {}

    def get(kind):
        if kind not in started:
            started[kind] = Console(kind, tmp_path_factory.mktemp("downloads"))
        return started[kind]

    yield get
    for browser in started.values():
        browser.driver.quit()


def lend(browser):
    yield browser
    faults = browser.faults()
    browser.reset()
    assert faults == []


@pytest.fixture
def console(browsers):
    yield from lend(browsers("chromium"))


@pytest.fixture(params=["chromium", pytest.param("firefox", marks=pytest.mark.long)])
def each_console(browsers, request):
    """For a test of what browsers do differently."""
    yield from lend(browsers(request.param))
