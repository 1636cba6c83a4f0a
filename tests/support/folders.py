"""What `talus admin du` must say, worked out from a full listing by the documented formula."""

import hashlib
from collections import defaultdict
from urllib.parse import unquote_plus

DEPTH_MAX = 32


def varint(number):
    rest = number >> 7
    return bytes([number & 127 | 128]) + varint(rest) if rest else bytes([number])


def list_all(call):
    """`call` takes a listing's query. Returns each key's size and ETag."""
    objects = {}
    query = {"list-type": 2, "encoding-type": "url"}
    while True:
        page = call(query)
        keys = map(unquote_plus, page.texts("Contents/Key"))
        etags = (etag.strip('"') for etag in page.texts("Contents/ETag"))
        objects.update(zip(keys, zip(map(int, page.texts("Contents/Size")), etags)))
        if page.text("IsTruncated") == "false":
            return objects
        query["continuation-token"] = page.text("NextContinuationToken")


def summarize(entries):
    words = [0, 0]
    for name, size, etag in entries:
        md5, _, parts = etag.partition("-")
        text = b"\1" + varint(size) + bytes.fromhex(md5) + varint(int(parts or 0)) + name.encode()
        digest = hashlib.sha256(text).digest()
        for place in range(2):
            words[place] += int.from_bytes(digest[8 * place : 8 * place + 8], "big")
    digest = "".join(f"{word % 2**64:016x}" for word in words)
    return {"objects": len(entries), "bytes": sum(entry[1] for entry in entries), "digest": digest}


def expected_summaries(objects):
    """By the folder's path."""
    below = defaultdict(list, {"": []})
    for key, (size, etag) in objects.items():
        ends = [0] + [place + 1 for place, letter in enumerate(key) if letter == "/"]
        for end in ends[: DEPTH_MAX + 1]:
            below[key[:end]].append((key[end:], size, etag))
    return {path: summarize(entries) for path, entries in below.items()}


def summary_in(report):
    return {name: report[name] for name in ["objects", "bytes", "digest"]}


def reported_summaries(du, path=""):
    """Walks the tree. `du` takes a path and a query, and gives the report."""
    report = du(path, {})
    found = {path: summary_in(report)}
    children = report["folders"]
    while report["more_folders"]:
        report = du(path, {"from": children.pop()["name"]})
        children += report["folders"]
    for child in children:
        found |= reported_summaries(du, path + child["name"])
        assert found[path + child["name"]] == summary_in(child)
    return found
