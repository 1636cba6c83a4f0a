"""Gives a node drives, and takes them away. They are folders beside its data folder."""

import json
import shutil

from node import wait_until


def drive_paths(node, count, first=0):
    return [node.folder.with_name(f"{node.folder.name}-drive{i}") for i in range(first, count)]


def with_drives(node, count):
    """The node must be stopped. It has this many drives from its next start on, in `drives`."""
    had = getattr(node, "drives", [])
    added = drive_paths(node, count, len(had))
    node.drives = had + added
    node.flags += [f"--drive={drive}" for drive in added]
    return node


def unplug(drive):
    """Leaves an empty folder, as an unmounted disk does. `plug` brings the disk back."""
    drive.rename(drive.with_suffix(".unplugged"))
    drive.mkdir()


def plug(drive):
    """Fails if anything was written to the bare mount point."""
    drive.rmdir()
    drive.with_suffix(".unplugged").rename(drive)


def destroy(drive):
    """The same for a disk that is lost."""
    unplug(drive)
    shutil.rmtree(drive.with_suffix(".unplugged"))


def begin_drain(node, drive):
    """As `drive remove` does, which then waits for the end."""
    node.admin_wire.ok("POST", "/admin/drives/remove", json.dumps({"path": str(drive)}).encode())


def await_drive_log(node, drive, text):
    wait_until(lambda: f"drive {drive} {text}" in node.log, f"drive {drive} {text}")


def files_on(drives, suffix):
    return sorted(path for drive in drives for path in (drive / "packs").glob(f"*.{suffix}"))


def disk_bytes(*folders):
    """As `du` counts."""
    total = 0
    for path in (path for folder in folders for path in [folder, *folder.rglob("*")]):
        try:
            total += path.stat().st_blocks * 512
        except FileNotFoundError:
            continue
    return total
