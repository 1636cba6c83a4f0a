"""A node's drives: mount points, and the disks that are plugged into them.

A mount point is a link in drives/ to a folder in disks/, so a disk comes and goes in one step, as a
mount does. Without a disk it leads to bare/, which stands for the root disk and must stay empty.
"""

from pathlib import Path

from .control import Control
from ..violation import Violation


class Mounts:
    def __init__(self, folder: Path, control: Control, count: int):
        self.folder = folder
        self.control = control
        self.bare = folder / "bare"
        self.paths: list[Path] = []  # Those that the node is started with.
        self.paths_made = 0
        self.disks_made = 0
        for name in ("drives", "disks", "bare") if count else ():
            (folder / name).mkdir()
        self.paths += [self.new_path() for _ in range(count)]

    def new_disk(self) -> Path:
        disk = self.folder / "disks" / str(self.disks_made)
        self.disks_made += 1
        disk.mkdir(mode=0o700)
        return disk

    def new_path(self) -> Path:
        """A mount point with an empty disk."""
        path = self.folder / "drives" / str(self.paths_made)
        self.paths_made += 1
        self.plug(path, self.new_disk())
        return path

    def plug(self, path: Path, disk: Path) -> None:
        link = path.with_suffix(".new")
        link.symlink_to(disk)
        link.replace(path)

    def unplug(self, path: Path) -> Path:
        """Returns the disk. Files that are open on it stay so, as after a lazy unmount."""
        disk = path.readlink()
        self.plug(path, self.bare)
        return disk

    def set_fault(self, disk: Path, fault: int) -> None:
        self.control.disk_faults[int(disk.name)] = fault
        self.control.has_faulty_disks = any(self.control.disk_faults)

    def require_bare(self) -> None:
        if strays := list(self.bare.glob("*")):
            raise Violation("left over", f"{strays} were written to a mount point without a disk")
