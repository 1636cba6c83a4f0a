#!/usr/bin/python3
"""Checks that a folder includes only from those before it in the Makefile's LAYERS, and that each
wrapped library is included by its wrapper alone."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WRAPPERS = {
    "leveldb/": "src/store",
    "raft": "raft",
    "openssl/ssl.h": "src/peer",
    "zstd.h": "src/blob",
    "microhttpd.h": "src/http",
    "gnutls/": "src/http",
    "nghttp2/": "src/http",
    "wire.pb-c.h": "src/kv",
    "libxml/": "s3api",
}
PURE_LAYERS = {"keys", "src/access"}
IMPURE_HEADERS = {f"src/base/{name}.h" for name in ["clock", "file", "log", "random", "worker"]}


def read_layers() -> list[str]:
    makefile = (ROOT / "Makefile").read_text().replace("\\\n", "")
    (names,) = re.findall(r"^LAYERS := (.*)$", makefile, re.MULTILINE)
    return str(names).split()


def find_faults(file: Path, layers: list[str]) -> Iterator[str]:
    layer = str(file.parent)
    if layer not in layers:
        yield "is in no layer"
        return
    allowed = layers[: layers.index(layer) + 1]
    text = (ROOT / file).read_text()
    for header in re.findall(r'^\s*#\s*include "(.*)"', text, re.MULTILINE):
        if str(Path(header).parent) not in allowed:
            yield f"includes {header}, which is not in its own or an earlier layer"
        if layer in PURE_LAYERS and header in IMPURE_HEADERS:
            yield f"includes {header}, but its layer does no I/O and has no clock"
    for header in re.findall(r"^\s*#\s*include <(.*)>", text, re.MULTILINE):
        for prefix, wrapper in WRAPPERS.items():
            if header.startswith(prefix) and layer != wrapper:
                yield f"includes {header}, which only {wrapper} may"


def main() -> int:
    layers = read_layers()
    tops = {Path(layer).parts[0] for layer in layers}
    files = sorted(file.relative_to(ROOT) for top in tops for file in (ROOT / top).rglob("*.[ch]"))
    faults = [f"{file}: {fault}" for file in files for fault in find_faults(file, layers)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
