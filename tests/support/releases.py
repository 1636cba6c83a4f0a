"""The released versions, as scripts/build-releases builds them."""

import subprocess

from node import ROOT, ROOT_KEYS, clean_environment

LINES = (ROOT / "tests" / "releases.txt").read_text().splitlines()
FORMATS = [int(line.split()[0]) for line in LINES if not line.startswith("#")]


class Release:
    def __init__(self, format):
        self.format = format
        self.binary = ROOT / "build" / "releases" / f"format-{format}" / "talus"
        assert self.binary.exists(), "run scripts/build-releases"

    def install(self, node):
        """From its next start, the node runs this release."""
        node.program = [self.binary, "serve"]
        return node

    def run(self, *arguments, env=ROOT_KEYS):
        command = [self.binary, *map(str, arguments)]
        env = clean_environment() | env
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)

    def back_up(self, node, folder):
        url = f"http://{node.admin_address}"
        result = self.run("admin", "backup", "--to", folder, "--admin-url", url)
        assert result.returncode == 0, result.stderr
