"""The console over TLS: the node's own, and that of nginx with the sample configuration."""

import json

import pytest
from access import statement
from authority import Authority
from nginx import BEHIND_PROXY, Nginx, RemoteWire
from node import ACCESS_KEY, MIB, SECRET_KEY, wait_until

pytestmark = pytest.mark.xdist_group("console-frame")
ONLY_OVER_TLS = statement("Deny", "s3:*", "data/*", {"Bool": {"aws:SecureTransport": "false"}})


@pytest.fixture(params=["admin-tls", "nginx"])
def afar(request, new_node, tmp_path):
    """An S3 client of a new node, and the address of its console."""
    (tmp_path / "tls").mkdir()
    if request.param == "nginx":
        node = new_node(*BEHIND_PROXY).start()
        nginx = Nginx(tmp_path / "tls", [node] * 3)
        request.addfinalizer(nginx.close)
        return nginx.wire, nginx.admin_address
    authority = Authority(tmp_path / "tls")
    (tmp_path / "tls/chain.pem").write_bytes(authority.issue("node").chain)
    flags = ["--tls-cert", tmp_path / "tls/chain.pem", "--tls-key", tmp_path / "tls/node.key"]
    node = new_node("--admin-tls", *flags).start()
    keys = {"access_key": ACCESS_KEY, "secret_key": SECRET_KEY}
    return RemoteWire(node.address, **keys, context=authority.context()), node.admin_address


def test_it_works_and_counts_as_secure(each_console, afar, tmp_path, rng):
    console, (wire, address) = each_console, afar
    wire.ok("PUT", "/data")
    policy = {"Version": "2012-10-17", "Statement": [ONLY_OVER_TLS]}
    wire.ok("PUT", "/data", json.dumps(policy).encode(), {"policy": ""})
    console.offer_keys(f"https://{address}/", ACCESS_KEY, SECRET_KEY)
    console.await_text("The store is serving")

    data = rng.randbytes(20 * MIB)
    (tmp_path / "a+b %é.bin").write_bytes(data)
    console.driver.get(f"https://{address}/#page=bucket&bucket=data&prefix=x//y/")
    console.choose_file(tmp_path / "a+b %é.bin")
    console.await_text("a+b %é.bin 20.0 MiB")
    wait_until(lambda: wire.call("HEAD", "/data/x//y/a+b %é.bin").status == 200, "it is stored")
    assert wire.read("/data/x//y/a+b %é.bin") == data
