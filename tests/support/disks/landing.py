"""Writes objects to a node with drives, and finds the packs' mirrors that hold them."""

import shutil

from drives import await_drive_log, files_on, unplug, with_drives
from node import KIB, wait_until

DEGRADED = "talus_degraded_writes_total"


def start(node, drive_count=6):
    with_drives(node, drive_count).start()
    node.wire.ok("PUT", "/data")
    node.objects = {}
    return node


def put(node, rng, size=8 * KIB):
    """Random bytes lie in a pack as they are."""
    data = rng.randbytes(size)
    path = f"/data/{rng.getrandbits(64):x}"
    node.wire.ok("PUT", path, data)
    node.objects[path] = data
    return data


def delete(node, data):
    path = next(path for path, held in node.objects.items() if held == data)
    node.wire.ok("DELETE", path)
    del node.objects[path]


def assert_all_readable(node):
    assert node.objects
    for path, data in node.objects.items():
        assert node.wire.read(path) == data


def packs_with(drives, data):
    found = []
    for pack in files_on(drives, "pack"):
        try:
            found += [pack] if data[:64] in pack.read_bytes() else []
        except FileNotFoundError:
            continue
    return found


def holders(node, data):
    return sorted({pack.parent.parent for pack in packs_with(node.drives, data)})


def await_copies(node, data, count, without=()):
    """Until `data` lies in one pack only on the other drives, and that has so many mirrors."""

    def is_healed():
        packs = packs_with([drive for drive in node.drives if drive not in without], data)
        return len(packs) == count and len({pack.name for pack in packs}) == 1

    wait_until(is_healed, f"the data has {count} copies")


def take_away(node, drives, how=unplug):
    for drive in drives:
        how(drive)
    for drive in drives:
        await_drive_log(node, drive, "is out of service")


def lose_index(node):
    node.stop()
    shutil.rmtree(node.folder / "index")
