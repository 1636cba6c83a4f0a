"""The sample docs/nginx.conf, in a real nginx."""

import json
import shutil

import boto3
import pytest
from access import DENIED, failure, statement
from botocore.config import Config
from faulty import FaultyDisk
from nginx import BEHIND_PROXY, CLIENT_HOST, Nginx
from node import ACCESS_KEY, KIB, MIB, ROOT_KEYS, SECRET_KEY, Node, talus, wait_until
from sealing import MINE
from websites import INDEX, WEBSITE_FLAGS, Site, website_address
from wire import SIGNED_CHUNKS, reply_on, response_on


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    flags = [*BEHIND_PROXY, "--log-requests", "--domain", "s3.example.com", *WEBSITE_FLAGS]
    made = Node(tmp_path_factory.mktemp("proxied"), flags).start()
    yield made
    made.stop()
    shutil.rmtree(made.folder)


@pytest.fixture(scope="module")
def nginx(node, tmp_path_factory):
    made = Nginx(tmp_path_factory.mktemp("nginx"), [node] * 3, website_address(node))
    yield made
    made.close()


@pytest.fixture
def wire(nginx):
    return nginx.wire


@pytest.fixture
def s3(nginx):
    keys = {"aws_access_key_id": ACCESS_KEY, "aws_secret_access_key": SECRET_KEY}
    settings = {"verify": str(nginx.ca_file), "config": Config(retries={"total_max_attempts": 1})}
    return boto3.client("s3", "us-east-1", endpoint_url=nginx.url, **settings, **keys)


@pytest.mark.parametrize("size", [0, 5, 20 * MIB])
def test_boto3_puts_and_gets(s3, bucket, rng, size):
    data = rng.randbytes(size)
    metadata = {"with_underscore": "1", "with.dot": "2"}
    s3.put_object(Bucket=bucket, Key="key", Body=data, Metadata=metadata)
    got = s3.get_object(Bucket=bucket, Key="key")
    assert (got["Metadata"], got["Body"].read()) == (metadata, data)


def test_a_website_is_served_and_redirects_to_the_proxy(node, nginx, s3, bucket):
    rule = {"Condition": {"KeyPrefixEquals": "old"}, "Redirect": {"ReplaceKeyPrefixWith": "new"}}
    site = Site(node, s3, bucket, INDEX | {"RoutingRules": [rule]})
    site.visitor, site.host = nginx.wire, f"{bucket}.sites.example.net:8443"
    site.open(condition={"IpAddress": {"aws:SourceIp": CLIENT_HOST}})
    site.put("index.html")
    assert site.get("/") == (200, "index.html")
    assert site.get("/old//a") == (301, f"https://{site.host}/new//a")


def test_an_upload_reaches_the_node_before_it_ends(node, wire, path, rng):
    data = rng.randbytes(12 * MIB)
    chunks = node.status()["chunks"]
    headers = {"content-length": str(len(data)), "expect": "100-continue"}
    with wire.begin("PUT", path, headers=headers) as upload:
        upload.sendall(data[:-1])
        wait_until(lambda: node.status()["chunks"] > chunks, "the node stores the first chunks")
        upload.sendall(data[-1:])
        assert reply_on(upload).status == 200
    assert wire.read(path) == data


def test_a_stream_of_signed_chunks_without_a_length(wire, path, rng):
    data = rng.randbytes(2 * MIB)
    headers = {"content-encoding": "aws-chunked", "x-amz-decoded-content-length": str(len(data))}
    target, headers, signer = wire.sign("PUT", path, None, headers, SIGNED_CHUNKS)
    body = signer.frame(data, 64 * KIB, SIGNED_CHUNKS)
    assert wire.send("PUT", target, headers, iter([body[:MIB], body[MIB:]])).status == 200
    assert wire.read(path) == data


@pytest.mark.parametrize("key", ["a//b", "/a/", "a/../b", "./a", "a b+%2F%?#é", "é" * 512])
def test_a_key_stays_as_it_is(node, wire, bucket, key):
    wire.ok("PUT", f"/{bucket}/{key}", b"data")
    assert node.wire.ok("GET", f"/{bucket}").texts("Contents/Key") == [key]
    assert wire.send("GET", wire.presign("GET", f"/{bucket}/{key}")).body == b"data"


def test_the_bucket_may_be_in_the_host(wire, bucket, old):
    assert wire.ok("GET", "/key", headers={"host": f"{bucket}.s3.example.com:8443"}).body == b"old"


def test_long_headers_pass_both_ways(wire, path):
    headers = {"x-amz-meta-long": "m" * 2000, "content-disposition": "d" * 4000}
    wire.ok("PUT", path, b"", headers=headers | {"x-label": "l" * 40 * KIB})
    reply = wire.ok("GET", path, query={"x-label": "l" * 40 * KIB})
    assert {name: reply.headers[name] for name in headers} == headers


def test_nothing_is_compressed(wire, path):
    text = b"<p>" * 1000
    put = wire.ok("PUT", path, text, headers={"content-type": "text/html"})
    got = wire.ok("GET", path, headers={"accept-encoding": "gzip"})
    assert (got.body, got.headers["etag"]) == (text, put.headers["etag"])


def test_policies_and_the_log_see_the_client_over_tls(node, wire, bucket, old):
    condition = {"IpAddress": {"aws:SourceIp": CLIENT_HOST}, "Bool": {"aws:SecureTransport": True}}
    policy = {"Statement": [statement("Allow", "s3:GetObject", f"{bucket}/*", condition)]}
    wire.ok("PUT", f"/{bucket}", json.dumps(policy).encode(), {"policy": ""})
    assert wire.send("GET", old, {"x-forwarded-for": "192.0.2.1"}).body == b"old"
    assert node.wire.send("GET", old).error == DENIED
    node.await_log(f"GetObject {old} .* from {CLIENT_HOST}: status 200")
    wire.ok("PUT", f"/{bucket}/sealed", b"data", headers=MINE.write)


def test_admin_commands_and_the_console_pass(node, nginx, old, tmp_path):
    env = ROOT_KEYS | {"TALUS_ADMIN_URL": f"https://{nginx.admin_address}"}
    for command in [["user", "create", "ann"], ["backup", "--to", tmp_path / "backup"]]:
        result = talus("admin", *command, "--ca-file", nginx.ca_file, env=env)
        assert result.returncode == 0, result.stderr
    assert nginx.admin_wire.send("GET", "/").status == 200
    nginx.admin_wire.but(secret_key="wrong").call("POST", "/admin/gc/run")
    node.await_log(f"/admin/gc/run from {CLIENT_HOST} is refused")


@pytest.mark.parametrize("name", ["metrics", "metrics?a", "%6Detrics", "/metrics", "metrics/"])
def test_the_metrics_do_not_pass(nginx, name):
    assert nginx.admin_wire.send("GET", f"/{name}").status in {403, 404}


def test_a_slow_copy_sends_its_blanks_through(new_node, tmp_path):
    disk = FaultyDisk(tmp_path)
    nginx = Nginx(tmp_path, [new_node(*BEHIND_PROXY, env=ROOT_KEYS | disk.env).start()] * 3)
    try:
        nginx.wire.ok("PUT", "/data")
        nginx.wire.ok("PUT", "/data/source", b"text")
        disk.fail("hang", 0, "/raft/")
        headers = {"x-amz-copy-source": "/data/source", "content-length": "0"}
        with nginx.wire.begin("PUT", "/data/copy", headers=headers) as connection:
            response = response_on(connection)
            assert (response.status, response.readline()[:5]) == (200, b"<?xml")
            assert response.read(1) == b" "
            disk.heal()
            assert b"</CopyObjectResult>" in response.read()
    finally:
        nginx.close()


def test_a_large_upload_that_is_refused_gets_its_error(s3):
    for _ in range(3):
        refusal = failure(s3.put_object, Bucket="absent", Key="key", Body=bytes(20 * MIB))
        assert refusal == (404, "NoSuchBucket")


def test_a_node_that_is_down_is_left_out(cluster, tmp_path):
    cluster.grow(3, *BEHIND_PROXY)
    cluster.nodes[0].make_bucket()
    nginx = Nginx(tmp_path, cluster.nodes)

    def answer():
        reply = nginx.wire.call("PUT", "/data/key", b"data")
        return reply.status != 503 and reply

    try:
        cluster.kill(cluster.follower())
        for _ in range(6):
            assert wait_until(answer, "a request gets an answer other than 503").status == 200
    finally:
        nginx.close()
