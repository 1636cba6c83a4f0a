"""Takes, lists and restores backups with the commands that an operator uses."""

import json

from node import talus


def report_of(result, status=0):
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout)


def back_up(node, folder, *flags, status=0):
    command = getattr(node, "command", node.admin)
    return report_of(command("backup", "--to", folder, "--json", *flags), status)


def restore(folder, node, *flags, status=0):
    result = talus("restore", "--from", folder, "--data", node.folder, "--json", *flags)
    return report_of(result, status)


def listing(folder):
    return report_of(talus("restore", "--from", folder, "--list", "--json"))["backups"]


def origins(folder):
    """By the backup's number."""
    return {int(row["backup"], 16): row["origin"] for row in listing(folder)}


def contents(node):
    keys = node.wire.ok("GET", "/data").texts("Contents/Key")
    return {f"/data/{key}": node.wire.read(f"/data/{key}") for key in keys}


def extents_in(folder):
    return sorted((folder / "extents").glob("*.extent"))


def disk_bytes(folder):
    """What the chunks take of the disk, in a folder of backups or a node's."""
    files = [*(folder / "packs").iterdir(), *extents_in(folder)]
    return sum(path.stat().st_blocks * 512 for path in files)


def find_in_extents(folder, data):
    """The extent that holds the first bytes of incompressible `data`, and where."""
    for extent in extents_in(folder):
        if (offset := extent.read_bytes().find(data[:64])) >= 0:
            return extent, offset
    raise LookupError("no extent holds it")
