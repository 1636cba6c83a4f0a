"""Ways to damage the folder of a node."""

import hashlib
import shutil
import subprocess

from node import BUILD
from wire import DIGESTS

RECORD_HEADER_SIZE = 64


class Rows:
    """One store of a stopped node. Values are as stored, with their versionstamps."""

    def __init__(self, folder, store="meta"):
        self.path = folder / store

    def run(self, verb, *arguments):
        command = [BUILD / "tamper", self.path, verb, *(each.hex() for each in arguments)]
        return subprocess.check_output(command, text=True)

    def find(self, prefix, part=b""):
        """The first row with that prefix whose key has that part."""
        pairs = (line.split() for line in self.run("list", prefix).splitlines())
        rows = [(bytes.fromhex(key), bytes.fromhex(value)) for key, value in pairs]
        return next(row for row in rows if part in row[0])

    def put(self, key, value):
        self.run("put", key, value)

    def delete(self, prefix, part=b""):
        self.run("delete", self.find(prefix, part)[0])

    def change(self, prefix, part, edit):
        key, value = self.find(prefix, part)
        self.put(key, edit(value))


def name_of(chunk):
    return hashlib.sha256(chunk).digest()


def find_in_packs(folder, data):
    """The pack that holds the first bytes of `data`, and where."""
    for pack in sorted((folder / "packs").glob("*.pack")):
        if (offset := pack.read_bytes().find(data[:64])) >= 0:
            return pack, offset
    raise LookupError("no pack holds it")


def overwrite(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


def flip(path, offset):
    overwrite(path, offset, bytes([path.read_bytes()[offset] ^ 1]))


def rot(folder, data):
    """Flips a bit in the first chunk of an incompressible object. A second call undoes that."""
    pack, offset = find_in_packs(folder, data)
    flip(pack, offset + 100)


def forge(folder, chunk):
    """Gives a record other bytes and fitting CRCs, as bad memory could have before the write."""
    pack, start = find_in_packs(folder, chunk)
    at = start - RECORD_HEADER_SIZE
    wrong = chunk[:-1] + bytes([chunk[-1] ^ 1])
    header = pack.read_bytes()[at : at + 56] + DIGESTS["crc32c"](wrong)
    place = int(pack.stem, 16).to_bytes(4, "big") + at.to_bytes(4, "big")
    overwrite(pack, at, header + DIGESTS["crc32c"](place + header) + wrong)


def fingerprint(folder):
    """Differs if any file does."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: (path.stat().st_mtime_ns, name_of(path.read_bytes())) for path in files}


def save_metadata(node, folder):
    for store in ["meta", "raft"]:
        shutil.copytree(node.folder / store, folder / store)


def put_back_metadata(node, folder):
    """Also removes the witness, by which the node would refuse the older state."""
    for store in ["meta", "raft"]:
        shutil.rmtree(node.folder / store)
        shutil.move(folder / store, node.folder / store)
    (node.folder / "packs" / "witness").unlink()
