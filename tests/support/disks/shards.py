"""Looks at the shards on drives by their labels, and waits for healing by what lies there."""

import struct
from collections import defaultdict
from typing import NamedTuple

from drives import files_on, with_drives
from node import KIB, MIB, wait_until
from stacking import LABEL_SIZE, NO_GRACE, repack, upload

# What is surplus then goes within seconds, and nothing is repacked unasked that a test counts.
QUICK = [*NO_GRACE, "--repack-after", "1s", "--repair-rate", "1GiB"]
HEALS_SOON = ["--heal-after", "1s"]


class Shard(NamedTuple):
    path: object
    extent: str
    index: int
    geometry: tuple  # The data and the parity shards. Copies are (1, 0).
    size: int

    @property
    def drive(self):
        return self.path.parents[1]


def shards_on(drives):
    found = []
    for path in files_on(drives, "extent"):
        try:
            with path.open("rb") as file:
                label = file.read(LABEL_SIZE).ljust(LABEL_SIZE, b"\0")
        except FileNotFoundError:
            continue
        geometry = struct.unpack(">HH", label[4:8])
        size = int.from_bytes(label[36:40], "big")
        found.append(Shard(path, path.stem[:-1], int(path.stem[-1], 16), geometry, size))
    return found


def by_extent(drives):
    extents = defaultdict(list)
    for shard in shards_on(drives):
        extents[shard.extent].append(shard)
    return extents


def is_laid_out(drives, data, parity):
    """Every extent has exactly its shards there, each on a drive of its own."""
    indexes = list(range(data + parity)) if data > 1 else [0] * (1 + parity)
    geometry = (data, parity if data > 1 else 0)
    extents = by_extent(drives).values()
    return extents and all(
        sorted(shard.index for shard in shards) == indexes
        and {shard.geometry for shard in shards} == {geometry}
        and len({shard.drive for shard in shards}) == len(shards)
        for shards in extents
    )


def await_layout(nodes, drives, data, parity):
    def is_reached():
        is_pending = any(node.metrics()["talus_repair_pending"] for node in nodes)
        return not is_pending and is_laid_out(drives, data, parity)

    wait_until(is_reached, f"every extent is {data}+{parity}, and repair is over")


def rot(shard, offset, count=1):
    """The offset is in the shard."""
    with shard.path.open("r+b") as file:
        file.seek(LABEL_SIZE + offset)
        flipped = bytes(byte ^ 0xFF for byte in file.read(count))
        file.seek(LABEL_SIZE + offset)
        file.write(flipped)


def mixed_objects(rng, large=3 * MIB):
    objects = {f"/data/small{i}": rng.randbytes(rng.randrange(2 * KIB, 40 * KIB)) for i in range(8)}
    text = b"".join(b"%d %s\n" % (i, rng.randbytes(4).hex().encode()) for i in range(40_000))
    return objects | {"/data/large": rng.randbytes(large), "/data/text": text}


def sharded_node(new_node, rng, *flags, count=6, env=None):
    """A running node with all its objects in extents, and those objects."""
    node = with_drives(new_node(*QUICK, *flags, env=env), count).start()
    node.wire.ok("PUT", "/data")
    objects = mixed_objects(rng)
    upload(node.wire, objects)
    repack(node)
    wait_until(lambda: not files_on(node.drives, "pack"), "the packs are gone")
    return node, objects
