#!/usr/bin/python3
"""Checks the tree against the map in docs/architecture.md.

A folder includes only from itself and from the folders above it in that map. The parts of the S3
front end may also include each other. No folder has more than 18 modules, and each wrapped
library is included by its wrapper alone.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCE_ROOTS = ["src", "keys", "raft", "gc", "s3api"]
MODULES_MAX = 18
# The route table names every handler, and every handler takes the request that it has routed.
S3_PARTS = {f"s3api/{name}" for name in ["core", "auth", "bucket", "object", "multipart", "form"]}
S3_PARTS |= {"s3api/replication"}
WRAPPERS = {
    "leveldb/": ["src/store"],
    "raft": ["raft"],
    "openssl/ssl.h": ["src/peer", "src/iam/oidc"],
    "jose/": ["src/iam/oidc"],
    "zstd.h": ["src/chunk"],
    "microhttpd.h": ["src/http/h1"],
    "gnutls/": ["src/http"],
    "nghttp2/": ["src/http/h2"],
    "wire.pb-c.h": ["src/apps/kv"],
    "libxml/": ["s3api/xml"],
}
# What a folder, with those below it, must not include although it comes earlier.
IO_AND_CLOCKS = ["src/base/io/", "src/base/thread/", "src/base/mem/"]
IO_AND_CLOCKS += [f"src/base/{name}.h" for name in ["clock", "log", "random"]]
FORBIDDEN = {
    "keys": IO_AND_CLOCKS,
    "src/iam/access": IO_AND_CLOCKS,
    "src/chunk": ["keys/", "src/store/", "src/peer/", "raft/"],
    "src/pack": ["src/peer/", "raft/"],
    "src/http": ["keys/", "src/store/", "raft/", "src/object/"],
    "src/apps": ["s3api/"],
}


def read_order() -> list[str]:
    page = (ROOT / "docs" / "architecture.md").read_text()
    section = page.split("\n## The folders\n")[1].split("\n## ")[0]
    return re.findall(r"^\| `([a-z0-9/]+)/` \|", section, re.MULTILINE)


def find_include_faults(file: Path, order: list[str]) -> Iterator[str]:
    folder = str(file.parent)
    if folder not in order:
        yield "is in a folder that docs/architecture.md does not list"
        return
    allowed = set(order[: order.index(folder) + 1]) | (S3_PARTS if folder in S3_PARTS else set())
    forbidden = [name for top in FORBIDDEN if file.is_relative_to(top) for name in FORBIDDEN[top]]
    text = (ROOT / file).read_text()
    for header in re.findall(r'^\s*#\s*include "(.*)"', text, re.MULTILINE):
        if str(Path(header).parent) not in allowed:
            yield f"includes {header}, which is not in its own or an earlier folder"
        if header.startswith(tuple(forbidden)):
            yield f"includes {header}, which its folder must not know of"
    for header in re.findall(r"^\s*#\s*include <(.*)>", text, re.MULTILINE):
        for prefix, wrappers in WRAPPERS.items():
            if header.startswith(prefix) and not any(map(file.is_relative_to, wrappers)):
                yield f"includes {header}, which only {' and '.join(wrappers)} may"


def find_crowded_folders(files: list[Path]) -> Iterator[str]:
    modules: dict[Path, set[str]] = defaultdict(set)
    for file in files:
        modules[file.parent].add(file.stem)
    for folder, names in modules.items():
        if len(names) > MODULES_MAX:
            yield f"{folder}: has {len(names)} modules, and may have {MODULES_MAX}"


def list_files(tops: list[str], *patterns: str) -> list[Path]:
    found = (file for top in tops for pattern in patterns for file in (ROOT / top).rglob(pattern))
    return sorted(file.relative_to(ROOT) for file in found)


def main() -> int:
    order = read_order()
    sources = list_files(SOURCE_ROOTS, "*.[ch]")
    faults = [f"{file}: {fault}" for file in sources for fault in find_include_faults(file, order)]
    faults += find_crowded_folders(sources + list_files(["tests"], "*.[ch]", "*.py"))
    faults += [f"{folder}: is missing" for folder in order if not (ROOT / folder).is_dir()]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
