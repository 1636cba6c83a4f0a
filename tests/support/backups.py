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
