"""Runs real MinIO, Garage and SeaweedFS on loopback. scripts/setup-servers installs them."""

import json
import os
import subprocess
from contextlib import ExitStack
from pathlib import Path

import boto3
from botocore.config import Config
from cluster import reserve_port
from node import ROOT, clean_environment, wait_until
from wire import Wire

PROGRAMS = Path(os.environ.get("PEERS_BIN", ROOT / "build" / "peers" / "bin"))


def s3_client(url, access_key, secret_key, region="us-east-1", **options):
    config = Config(
        signature_version="s3v4",
        s3={"addressing_style": "path"},
        retries={"total_max_attempts": 1},
    )
    keys = {"aws_access_key_id": access_key, "aws_secret_access_key": secret_key}
    return boto3.client("s3", region, endpoint_url=url, config=config, **keys, **options)


class OtherServer:
    """It keeps its port across restarts."""

    region = "us-east-1"

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True)
        self.reservation = reserve_port()
        self.address = "{}:{}".format(*self.reservation.getsockname())
        self.url = f"http://{self.address}"
        self.wire = Wire(self.address, self.access_key, self.secret_key, self.region)
        self.s3 = s3_client(self.url, self.access_key, self.secret_key, self.region)
        self.process = None

    @property
    def remote_flags(self):
        """What follows `admin remote add NAME`."""
        return ["--url", self.url, "--access-key", self.access_key, "--secret-key", self.secret_key]

    def spawn(self, argv, env, is_ready):
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen(
                argv, env=clean_environment() | env, stdout=log, stderr=log
            )

        def has_started():
            assert self.process.poll() is None, (self.folder / "log").read_text()
            try:
                return is_ready()
            except OSError:
                return False

        wait_until(has_started, f"{argv[0].name} is ready")
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def close(self):
        self.kill()
        self.reservation.close()


class Minio(OtherServer):
    access_key = "minio-root"
    secret_key = "minio/secret+key"
    # With this setting it can encrypt.
    KMS = {"MINIO_KMS_SECRET_KEY": "test-key:" + "QUJD" * 10 + "QUI="}

    def __init__(self, folder, env=None):
        super().__init__(folder)
        self.env = {"MINIO_ROOT_USER": self.access_key, "MINIO_ROOT_PASSWORD": self.secret_key}
        self.env |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", **(env or {})}

    def start(self):
        argv = [PROGRAMS / "minio", "server", "--address", self.address]
        argv += ["--certs-dir", self.folder / "certs", self.folder / "data"]
        return self.spawn(argv, self.env, lambda: self.wire.call("GET", "/").status == 200)

    def mc(self, *arguments):
        """Runs MinIO's client in the server's folder. It knows this server alone, as `old`."""
        host = f"http://{self.access_key}:{self.secret_key}@{self.address}"
        result = subprocess.run(
            [PROGRAMS / "mc", "--config-dir", self.folder / "mc", *map(str, arguments)],
            env=clean_environment() | {"MC_HOST_old": host, "MC_UPDATE": "off"},
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout


class Garage(OtherServer):
    access_key = "GK" + "0123456789ab" * 2
    secret_key = "0123456789abcdef" * 4
    region = "garage"

    def command(self, *words):
        argv = [PROGRAMS / "garage", "-c", self.folder / "garage.toml", *words]
        return subprocess.run(argv, capture_output=True, text=True, timeout=120)

    def start(self):
        with reserve_port() as rpc:
            rpc_address = "{}:{}".format(*rpc.getsockname())
            (self.folder / "garage.toml").write_text(
                f"""
                metadata_dir = "{self.folder}/meta"
                data_dir = "{self.folder}/data"
                replication_factor = 1
                rpc_bind_addr = "{rpc_address}"
                rpc_public_addr = "{rpc_address}"
                rpc_secret = "{self.secret_key}"
                [s3_api]
                s3_region = "{self.region}"
                api_bind_addr = "{self.address}"
                """
            )
            argv = [PROGRAMS / "garage", "-c", self.folder / "garage.toml", "server"]
            self.spawn(argv, {}, lambda: self.command("status").returncode == 0)
        node_id = self.command("node", "id", "-q").stdout[:16]
        for words in [
            ["layout", "assign", "-z", "here", "-c", "1G", node_id],
            ["layout", "apply", "--version", "1"],
            ["key", "import", "--yes", self.access_key, self.secret_key],
            ["key", "allow", "--create-bucket", self.access_key],
        ]:
            wait_until(lambda: self.command(*words).returncode == 0, f"garage {words[0]}")
        return self


class SeaweedFS(OtherServer):
    access_key = "weed-root"
    secret_key = "weed-secret-key"

    def start(self):
        keys = [{"accessKey": self.access_key, "secretKey": self.secret_key}]
        identity = {"name": "root", "actions": ["Admin"], "credentials": keys}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        argv = [PROGRAMS / "weed", "server", f"-dir={self.folder}", "-ip=127.0.0.1"]
        argv += ["-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.volumeSizeLimitMB=64"]
        argv += ["-volume.max=100", "-s3", f"-s3.config={self.folder}/s3.json"]
        argv += [f"-s3.port={self.reservation.getsockname()[1]}", "-s3.port.iceberg=0"]
        argv += ["-master.raftHashicorp", "-master.electionTimeout=500ms"]
        argv += ["-master.heartbeatInterval=100ms"]
        with ExitStack() as ports:
            for part in ["master", "volume", "filer", "s3"]:
                for flag in ["port.grpc"] if part == "s3" else ["port", "port.grpc"]:
                    port = ports.enter_context(reserve_port()).getsockname()[1]
                    argv.append(f"-{part}.{flag}={port}")
            return self.spawn(argv, {}, lambda: self.wire.call("GET", "/").status == 200)
