"""Lists the files of the container image: the binary, and what it needs of this Debian."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

USER_ID = 65532
# Export and the config file's reader convert from these character sets.
CHARACTER_SETS = """\
alias ISO88591// ISO-8859-1//
module ISO-8859-1// INTERNAL ISO8859-1 1
module INTERNAL ISO-8859-1// ISO8859-1 1
module UTF-16// INTERNAL UTF-16 1
module INTERNAL UTF-16// UTF-16 1
"""
SETTINGS = {
    "/etc/passwd": "root:x:0:0::/:/nonexistent\n"
    f"talus:x:{USER_ID}:{USER_ID}::/state:/nonexistent\n",
    "/etc/group": f"root:x:0:\ntalus:x:{USER_ID}:\n",
    "/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
    # The runtime mounts its own over these two.
    "/etc/hosts": "127.0.0.1 localhost\n::1 localhost\n",
    "/etc/resolv.conf": "",
}
STATIC_PACKAGES = ["libleveldb-dev", "libraft-dev", "libxxhash-dev"]
BUNDLE = "/etc/ssl/certs/ca-certificates.crt"


@dataclass
class Entry:
    """A file if it has content, a link if it has a target, and otherwise a folder."""

    content: bytes | None = None
    target: str = ""
    mode: int = 0o644
    owner: int = 0


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def find_libraries(binary: Path) -> list[Path]:
    listing = output("env", "--unset=LD_LIBRARY_PATH", "--unset=LD_PRELOAD", "ldd", binary)
    if "not found" in listing:
        raise SystemExit(f"{binary} lacks a library:\n{listing}")
    return [Path(path) for path in re.findall(r"(/\S+) \(0x", listing)]


def find_packages(libraries: list[Path]) -> set[str]:
    """dpkg knows a file below /lib or below /usr/lib, though both are one folder."""
    patterns = ["*" + str(library.resolve()).removeprefix("/usr") for library in libraries]
    return {line.split(": ")[0] for line in output("dpkg", "--search", *patterns).splitlines()}


def programs(binary: Path, libraries: list[Path]) -> dict[str, Entry]:
    files = {str(path): Entry(path.read_bytes(), mode=0o755) for path in libraries}
    files["/usr/bin/talus"] = Entry(binary.read_bytes(), mode=0o755)
    (libc,) = (path for path in libraries if path.name == "libc.so.6")
    converters = Path("/usr/lib") / libc.parent.name / "gconv"
    files[f"{converters}/gconv-modules"] = Entry(CHARACTER_SETS.encode())
    for name in ["ISO8859-1.so", "UTF-16.so"]:
        files[f"{converters}/{name}"] = Entry((converters / name).read_bytes())
    return files


def authorities() -> dict[str, Entry]:
    """Takes Mozilla's list, since this machine's own bundle may trust private authorities too."""
    paths = sorted(Path("/usr/share/ca-certificates/mozilla").glob("*.crt"))
    if not paths:
        raise SystemExit("found no CA certificates: run scripts/setup")
    return {
        BUNDLE: Entry(b"".join(path.read_bytes() for path in paths)),
        "/usr/lib/ssl/cert.pem": Entry(target=BUNDLE),
        "/usr/lib/ssl/certs": Entry(target="/etc/ssl/certs"),
    }


def credits(packages: set[str], node_modules: Path) -> dict[str, Entry]:
    """The licences, and the records from which a scanner learns each package's version."""
    paths = [*Path("/usr/share/common-licenses").iterdir(), Path("/etc/os-release")]
    files = {}
    for package in packages:
        name = package.split(":")[0]
        paths.append(Path(f"/usr/share/doc/{name}/copyright"))
        record = output("dpkg-query", "--status", package)
        files[f"/var/lib/dpkg/status.d/{name}"] = Entry(record.encode())
    files["/usr/share/doc/preact/copyright"] = Entry((node_modules / "preact/LICENSE").read_bytes())
    return files | {str(path): Entry(path.read_bytes()) for path in paths}


def list_files(binary: Path, node_modules: Path) -> dict[str, Entry]:
    libraries = find_libraries(binary)
    packages = find_packages(libraries) | {"ca-certificates", *STATIC_PACKAGES}
    files = programs(binary, libraries) | authorities() | credits(packages, node_modules)
    files |= {path: Entry(text.encode()) for path, text in SETTINGS.items()}
    files |= {path: Entry(mode=0o755) for path in ["/dev", "/proc", "/run/secrets", "/sys"]}
    files["/tmp"] = Entry(mode=0o1777)
    # A new named volume takes the owner of the folder that it covers.
    files |= {path: Entry(mode=0o700, owner=USER_ID) for path in ["/data", "/state"]}
    parents = {str(parent) for path in files for parent in Path(path).parents} - {"/"}
    return {path: Entry(mode=0o755) for path in parents} | files
