"""Near-copies for repack to stack, and ways to run it and look at its files."""

import json

from node import KIB, MIB

NO_GRACE = ["--gc-grace", "0"]
LABEL_SIZE = 44
STACK_MAGIC = b"TSK\x01"
STATES = [b"placed", b"paid", b"packed", b"shipped", b"delivered", b"returned"]


def dumps(rng, count, size=2 * MIB):
    """Each differs from the last all over, so that hardly a chunk repeats."""

    def row(number):
        token = rng.randbytes(12).hex().encode()
        return b"%d\t%s\t%s\t%d\n" % (number, token, rng.choice(STATES), rng.randrange(90_000))

    rows = [row(number) for number in range(size // 44)]
    versions = []
    for _ in range(count):
        for number in rng.sample(range(len(rows)), len(rows) // 200):
            rows[number] = row(number)
        versions.append(b"".join(rows))
    return versions


def images(rng, count, size=4 * MIB, sectors=20):
    """They do not compress, and each has a few sectors rewritten."""
    image = bytearray(rng.randbytes(size))
    versions = []
    for _ in range(count):
        for at in rng.sample(range(0, size, 4 * KIB), sectors):
            image[at : at + 4 * KIB] = rng.randbytes(4 * KIB)
        versions.append(bytes(image))
    return versions


def numbered(versions, bucket="/data"):
    return {f"{bucket}/{number:02}": data for number, data in enumerate(versions)}


def upload(wire, objects):
    for path, data in objects.items():
        wire.ok("PUT", path, data)


def assert_reads(wire, objects):
    for path, data in objects.items():
        assert wire.read(path) == data, path


def report_of(node, *command, status=0):
    result = node.admin(*command, "--json")
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout)


def repack(node):
    return report_of(node, "repack", "run")


def extents(node):
    return sorted((node.folder / "packs").glob("*.extent"))


def extent_bytes(node):
    return sum(path.stat().st_size for path in extents(node))


def chunk_bytes(node):
    """All that chunks take of the disk."""
    return extent_bytes(node) + node.pack_bytes()


def shard_size(data):
    """By its file's label. The CRCs of its blocks follow the shard."""
    return int.from_bytes(data[LABEL_SIZE - 8 : LABEL_SIZE - 4], "big")


def stack_spans(path):
    """For each stack in an extent's file: where it starts, where its header ends, and its end."""
    data = path.read_bytes()
    starts = [LABEL_SIZE]
    while (start := data.find(STACK_MAGIC, starts[-1] + 1)) >= 0:
        starts.append(start)
    header_ends = [start + int.from_bytes(data[start + 4 : start + 8], "big") for start in starts]
    return list(zip(starts, header_ends, starts[1:] + [LABEL_SIZE + shard_size(data)]))


def files_with(folder, needle):
    return [path for path in folder.rglob("*") if path.is_file() and needle in path.read_bytes()]
