"""Reads the audit trail as an operator does."""

import json


def audit(node, *words):
    result = getattr(node, "command", node.admin)("audit", *words, "--json")
    assert result.returncode == 0, result.stdout + result.stderr
    return json.loads(result.stdout)


def entries(node, *flags):
    """The oldest first, which is the order in which a test makes them."""
    return audit(node, *flags)["entries"][::-1]


def fields(found, *names):
    return [tuple(entry[name] for name in names) for entry in found]


def parts(node):
    return {part["part"]: part for part in audit(node, "status")["parts"]}


def delete_each(wire, bucket, keys):
    objects = "".join(f"<Object><Key>{key}</Key></Object>" for key in keys)
    return wire.ok("POST", f"/{bucket}", f"<Delete>{objects}</Delete>".encode(), {"delete": ""})
