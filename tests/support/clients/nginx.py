"""Runs Debian's nginx on loopback with docs/nginx.conf, changed only in addresses and files."""

import http.client
import socket
import subprocess

from authority import Authority
from cluster import reserve_port
from node import ACCESS_KEY, ROOT, SECRET_KEY, wait_until
from wire import TIMEOUT_SECONDS, Wire

PROXY_HOST = "127.0.0.1"
CLIENT_HOST = "127.0.0.2"
BEHIND_PROXY = ["--behind-tls-proxy", "--trusted-proxies", PROXY_HOST]
TEMPORARY = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
# It compresses whatever the sample lets it.
MAIN_CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log off;
    gzip on;
    gzip_types *;
    %s
    include talus.conf;
}
""" % " ".join(f"{name}_temp_path {name};" for name in TEMPORARY)


class RemoteWire(Wire):
    """Connects from CLIENT_HOST, and with TLS if it has a context."""

    def __init__(self, *arguments, context=None, **named):
        super().__init__(*arguments, **named)
        self.context = context

    def but(self, **changes):
        return RemoteWire(**vars(self) | changes)

    def open_socket(self):
        host, port = self.address.rsplit(":", 1)
        plain = socket.create_connection((host, int(port)), TIMEOUT_SECONDS, (CLIENT_HOST, 0))
        return self.context.wrap_socket(plain, server_hostname=host) if self.context else plain

    def connect(self):
        connection = http.client.HTTPConnection(self.address)
        connection.sock = self.open_socket()
        return connection


class Nginx:
    def __init__(self, folder, nodes, websites=None):
        """The sample has three nodes. `websites` is the address that stands for all of theirs."""
        authority = Authority(folder)
        pair = authority.issue("nginx")
        (folder / "chain.pem").write_bytes(pair.chain)
        self.ca_file = authority.root_file
        self.ports = [reserve_port(), reserve_port()]
        self.address, self.admin_address = (
            f"{PROXY_HOST}:{port.getsockname()[1]}" for port in self.ports
        )
        self.url = f"https://{self.address}"
        keys = {"access_key": ACCESS_KEY, "secret_key": SECRET_KEY}
        self.wire = RemoteWire(self.address, **keys, context=authority.context())
        self.admin_wire = self.wire.but(address=self.admin_address, service="talus")

        changes = {
            "listen 443 ": f"listen {self.address} ",
            "listen 9443 ": f"listen {self.admin_address} ",
            "/etc/talus/fullchain.pem": "chain.pem",
            "/etc/talus/privkey.pem": "nginx.key",
            "10.0.0.1:9001": nodes[0].admin_address,
        } | {f"10.0.0.{n}:9000": node.address for n, node in zip([1, 2, 3], nodes, strict=True)}
        changes |= {f"10.0.0.{n}:9005": websites or nodes[0].address for n in [1, 2, 3]}
        config = (ROOT / "docs" / "nginx.conf").read_text()
        for old, new in changes.items():
            assert old in config
            config = config.replace(old, new)
        (folder / "talus.conf").write_text(config)
        (folder / "nginx.conf").write_text(MAIN_CONFIG)
        self.process = subprocess.Popen(
            ["/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
        )
        # It writes this file once it listens.
        wait_until(lambda: (folder / "nginx.pid").exists() or self.process.poll(), "nginx starts")
        assert self.process.poll() is None

    def close(self):
        self.process.kill()
        self.process.wait()
        for port in self.ports:
            port.close()
