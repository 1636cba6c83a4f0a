"""The commands on a store's master key, and a user whose secret key it seals."""

import ctypes
import json
import re

from node import wait_until
from wire import Wire

KEY_A, KEY_B, KEY_C = ("a1" * 32, "b2" * 32, "c3" * 32)
ACCESS_KEY = "annsaccesskey"
USER_SECRET = "ann-kept-this-to-herself"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
CHUNK_BYTES_MAX = 1 << 20


def use_keys(node, key=None, old=None):
    """For its next start."""
    for name, value in ("TALUS_MASTER_KEY", key), ("TALUS_OLD_MASTER_KEY", old):
        node.env.pop(name, None)
        node.env |= {name: value} if value else {}
    return node


def ask(node, *words, status=0):
    result = node.admin(*words, "--json")
    assert result.returncode == status, result.stdout + result.stderr
    return json.loads(result.stdout) if status == 0 else result.stdout + result.stderr


def await_state(node, state, command="master-key"):
    def report():
        result = node.admin(command, "status", "--json")
        found = json.loads(result.stdout) if result.returncode == 0 else {}
        return found.get("state") == state and found

    return wait_until(report, f"the state of the {command} is {state}")


def add_user(node, name="ann", access_key=ACCESS_KEY, secret=USER_SECRET, flags=()):
    keys = ["--access-key", access_key, "--secret-key", secret]
    ask(node, "user", "create", name, *keys, *flags)


def as_user(node, access_key=ACCESS_KEY, secret=USER_SECRET):
    return Wire(node.address, access_key, secret).call("GET", "/")


def with_frames_expanded(data):
    """A backup compresses the metadata, which hides a secret from a plain search."""
    zstd = ctypes.CDLL("libzstd.so.1")
    zstd.ZSTD_findFrameCompressedSize.restype = zstd.ZSTD_decompress.restype = ctypes.c_ssize_t
    room = ctypes.create_string_buffer(CHUNK_BYTES_MAX)
    pieces = [data]
    for match in re.finditer(re.escape(ZSTD_MAGIC), data):
        frame = data[match.start() : match.start() + CHUNK_BYTES_MAX]
        size = max(0, zstd.ZSTD_findFrameCompressedSize(frame, ctypes.c_size_t(len(frame))))
        size = zstd.ZSTD_decompress(room, ctypes.c_size_t(len(room)), frame, ctypes.c_size_t(size))
        pieces.append(room[: max(0, size)])
    return b"".join(pieces)


def found_in(folders, needles):
    """Returns each needle that a file holds, with the file's name."""
    files = [file for folder in folders for file in folder.rglob("*") if file.is_file()]
    contents = [(file.name, with_frames_expanded(file.read_bytes())) for file in files]
    return [(needle, name) for needle in needles for name, data in contents if needle in data]
