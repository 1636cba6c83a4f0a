#!/usr/bin/python3 -B
"""Writes the container image without root, a daemon or a registry.

Usage: scripts/package/build_image.py BINARY NODE_MODULES OUT_DIR      'make image' runs it.

It writes an OCI archive, and the same image as 'docker save' would, since Podman drops the health
check of any archive that it can read as OCI. Neither holds a time, so the same binary and packages
give the same bytes."""

import gzip
import hashlib
import io
import json
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any

from image_root import USER_ID, Entry, list_files, output

NAME = "localhost/talus:latest"
SECOND_NS = 10**9
# Debian's names, where OCI has others.
ARCHITECTURES = {"armhf": "arm", "i386": "386", "ppc64el": "ppc64le"}
RUNTIME = {
    # A number, so that Kubernetes can tell that it is not root.
    "User": f"{USER_ID}:{USER_ID}",
    "Entrypoint": ["/usr/bin/talus"],
    "Cmd": ["serve"],
    "Env": [
        "PATH=/usr/bin",
        "TALUS_DATA=/data",
        "TALUS_LISTEN=0.0.0.0:9000",
        "XDG_STATE_HOME=/state",
    ],
    "WorkingDir": "/",
    "ExposedPorts": {"9000/tcp": {}},
    "Volumes": {"/data": {}, "/state": {}},
    "StopSignal": "SIGTERM",
    "Healthcheck": {
        "Test": ["CMD", "/usr/bin/talus", "health"],
        "Interval": 10 * SECOND_NS,
        "Timeout": 5 * SECOND_NS,
        "StartPeriod": 300 * SECOND_NS,
        "Retries": 3,
    },
}


def pack(files: dict[str, Entry]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for path, entry in sorted(files.items()):
            member = tarfile.TarInfo(path.lstrip("/"))
            member.mode, member.uid, member.gid = entry.mode, entry.owner, entry.owner
            member.size, member.linkname = len(entry.content or b""), entry.target
            if entry.content is None:
                member.type = tarfile.SYMTYPE if entry.target else tarfile.DIRTYPE
            archive.addfile(member, io.BytesIO(entry.content or b""))
    return packed.getvalue()


def digest(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()


def blob_path(content: bytes) -> str:
    return "blobs/" + digest(content).replace(":", "/")


def describe(kind: str, content: bytes) -> dict[str, Any]:
    media_type = f"application/vnd.oci.image.{kind}"
    return {"mediaType": media_type, "digest": digest(content), "size": len(content)}


def encode(value: object) -> bytes:
    return json.dumps(value).encode()


def make_config(root: bytes, version: str) -> bytes:
    architecture = output("dpkg", "--print-architecture").strip()
    labels = {"org.opencontainers.image.title": "Talus"}
    labels["org.opencontainers.image.version"] = version
    config = {
        "architecture": ARCHITECTURES.get(architecture, architecture),
        "os": "linux",
        "created": "1970-01-01T00:00:00Z",
        "config": RUNTIME | {"Labels": labels},
        "rootfs": {"type": "layers", "diff_ids": [digest(root)]},
        "history": [{"created": "1970-01-01T00:00:00Z", "created_by": "make image"}],
    }
    return encode(config)


def pack_blobs(blobs: list[bytes], lists: dict[str, object]) -> bytes:
    files = {path: Entry(mode=0o755) for path in ["blobs", "blobs/sha256"]}
    files |= {blob_path(blob): Entry(blob) for blob in blobs}
    return pack(files | {path: Entry(encode(value)) for path, value in lists.items()})


def as_oci_archive(config: bytes, layer: bytes) -> bytes:
    manifest = encode(
        {
            "schemaVersion": 2,
            "mediaType": "application/vnd.oci.image.manifest.v1+json",
            "config": describe("config.v1+json", config),
            "layers": [describe("layer.v1.tar+gzip", layer)],
        }
    )
    names = {"io.containerd.image.name": NAME, "org.opencontainers.image.ref.name": NAME}
    listed = describe("manifest.v1+json", manifest) | {"annotations": names}
    index = {"schemaVersion": 2, "manifests": [listed]}
    layout = {"imageLayoutVersion": "1.0.0"}
    return pack_blobs([layer, config, manifest], {"oci-layout": layout, "index.json": index})


def as_docker_archive(config: bytes, layer: bytes) -> bytes:
    listed = {"Config": blob_path(config), "RepoTags": [NAME], "Layers": [blob_path(layer)]}
    return pack_blobs([layer, config], {"manifest.json": [listed]})


def main(binary: Path, node_modules: Path, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        stripped = Path(scratch) / "talus"
        subprocess.run(["strip", "-o", stripped, binary], check=True)
        root = pack(list_files(stripped, node_modules))
    config = make_config(root, output(binary.resolve(), "version").split()[1])
    layer = gzip.compress(root, compresslevel=4, mtime=0)
    (folder / "talus-image.oci.tar").write_bytes(as_oci_archive(config, layer))
    archive = folder / "talus-image.tar"
    size = archive.write_bytes(as_docker_archive(config, layer))
    print(f"{archive}: {NAME}, {size >> 20} MiB, {len(root) >> 20} MiB unpacked")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        raise SystemExit(__doc__)
    main(*map(Path, sys.argv[1:]))
