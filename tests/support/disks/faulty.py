"""Drives faults.so, whose source describes the rules."""

from node import BUILD


class FaultyDisk:
    def __init__(self, folder):
        self.rules = folder / "fault"
        self.env = {
            "LD_PRELOAD": str(BUILD / "faults.so"),
            "FAULTS_FILE": str(self.rules),
            "ASAN_OPTIONS": "verify_asan_link_order=0",
        }

    def fail(self, kind, number, text):
        """Replaces the rule before it."""
        self.rules.write_text(f"{kind} {number} {text}")

    def heal(self):
        self.rules.unlink()

    def unwritten(self):
        """For each file that has bytes in the page cache alone, what the disk holds."""
        return list(self.rules.parent.glob(f"{self.rules.name}-*.disk"))

    def remount(self):
        """Loses those bytes. No process may be using the disk."""
        for held in self.unwritten():
            cached = held.with_suffix(".cache")
            cached.write_bytes(held.read_bytes())
            cached.unlink()
            held.unlink()
