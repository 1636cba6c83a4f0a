"""Looks at the copies of a node's metadata on its drives."""

import re
import shutil

from node import KIB, ROOT_KEYS, refusal, wait_until


def holders(node):
    """The drives that have a complete copy."""
    return [drive for drive in node.drives if (drive / "meta-copy" / "identity").exists()]


def others(node):
    return [drive for drive in node.drives if drive not in holders(node)]


def await_holders(node, count, without=()):
    def are_there():
        found = holders(node)
        return len(found) == count and not set(found) & set(without) and found

    return wait_until(are_there, f"{count} drives have a copy")


def await_replacement(node, old):
    """Until a drive other than those in `old` has a copy."""
    wait_until(lambda: set(holders(node)) - set(old), "another drive has a copy")


def lose_data(node):
    shutil.rmtree(node.folder)


def node_id(node):
    return re.search(r"node-id=(\w+)", (node.folder / "identity").read_text())[1]


def drive_flags(node):
    return [f"--drive={drive}" for drive in node.drives]


def refusal_of(node):
    return refusal(node.folder, *node.flags, env=ROOT_KEYS | node.env)


def put_objects(wire, rng, count, size=600):
    """Objects of the default size live in the metadata."""
    objects = {f"/data/{rng.getrandbits(64):x}": rng.randbytes(size) for _ in range(count)}
    for path, data in objects.items():
        wire.ok("PUT", path, data)
    return objects


def start_filled(node, rng):
    node.start()
    node.wire.ok("PUT", "/data")
    return put_objects(node.wire, rng, 5) | put_objects(node.wire, rng, 2, size=100 * KIB)


def assert_has(node, objects):
    assert {path: node.wire.read(path) for path in objects} == objects
