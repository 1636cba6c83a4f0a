"""Power loss: takes back what a node did not sync, from the undo log that chaos.so writes.

The disk is the weakest that POSIX allows a program to meet. A file's sync says nothing about its
name or about other files. Unsynced writes survive or not, sector by sector. A folder goes back to
how it was at any one moment since its last sync.
"""

import os
import random
import shutil
import struct
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

# tests/tools/chaos/undo.c has the same numbers and layout.
CHANGE, SHRINK, LISTING, SYNC = range(4)
HEADER = struct.Struct("=6Q")


class Record(NamedTuple):
    position: int  # Counted over all of the node's processes.
    kind: int
    offset: int = 0
    length: int = 0
    old_size: int = 0
    payload: bytes = b""


class Entry(NamedTuple):
    is_folder: bool
    inode: int
    name: str


def entries_of(listing: Record) -> Iterator[Entry]:
    for line in listing.payload.decode().splitlines():
        kind, inode, name = line.split(" ", 2)
        yield Entry(kind == "d", int(inode), name)


def restore_range(file: BinaryIO, change: Record, start: int, end: int) -> None:
    old_bytes = change.payload[start - change.offset : end - change.offset]
    file.seek(start)
    file.write(old_bytes.ljust(end - start, b"\0"))


def keep_first(file: BinaryIO, changes: list[Record], count: int) -> None:
    for change in reversed(changes[count:]):
        restore_range(file, change, change.offset, change.offset + len(change.payload))
        file.truncate(change.old_size)


def tear(file: BinaryIO, changes: list[Record], rng: random.Random) -> None:
    """Each sector, and the file's size, stay as they were at a moment of their own."""
    sector_bytes = rng.choice([512, 4096])
    share_up_to_date = rng.choice([0, 0.5, 0.95])

    def pick_moment() -> int:
        return len(changes) if rng.random() < share_up_to_date else rng.randint(0, len(changes))

    sizes = [change.old_size for change in changes] + [file.seek(0, os.SEEK_END)]
    changes_kept: dict[int, int] = defaultdict(pick_moment)
    for number, change in reversed(list(enumerate(changes))):
        start = change.offset
        while start < change.offset + change.length:
            sector = start // sector_bytes
            end = min((sector + 1) * sector_bytes, change.offset + change.length)
            if number >= changes_kept[sector]:
                restore_range(file, change, start, end)
            start = end
    file.truncate(sizes[pick_moment()])


class Disk:
    """One node's data folder and its drives' disks. No method may be called while it runs."""

    def __init__(self, folder: Path):
        self.data = folder / "data"
        self.disks = folder / "disks"
        self.kept = folder / "kept"
        self.log = folder / "undo"
        self.wipe()

    def roots(self) -> list[Path]:
        """A disk that is made while the node runs starts durably empty, as any new folder."""
        return [self.data, *sorted(self.disks.glob("*"))]

    def wipe(self) -> None:
        for disk in self.roots()[1:]:
            shutil.rmtree(disk)
            disk.mkdir(mode=0o700)
        self.wipe_data()

    def wipe_data(self) -> None:
        shutil.rmtree(self.data, ignore_errors=True)
        self.data.mkdir(mode=0o700)
        self.sync_everything()

    def sync_everything(self) -> None:
        shutil.rmtree(self.kept, ignore_errors=True)
        self.kept.mkdir()
        self.log.unlink(missing_ok=True)
        self.position = 0
        # Both are by inode. A folder has its durable listing, and then the later ones.
        self.changes: dict[int, list[Record]] = defaultdict(list)
        self.listings: dict[int, list[Record]] = defaultdict(lambda: [Record(-1, LISTING)])
        for root in self.roots():
            self.list_tree(root)
        for listings in self.listings.values():
            del listings[:-1]

    def list_tree(self, folder: Path) -> None:
        lines = []
        for path in folder.iterdir():
            inode = path.stat().st_ino
            lines.append(f"{'d' if path.is_dir() else 'f'} {inode} {path.name}\n")
            if path.is_dir():
                self.list_tree(path)
            elif not (self.kept / str(inode)).exists():
                os.link(path, self.kept / str(inode))
        listing = Record(self.position, LISTING, payload="".join(lines).encode())
        self.listings[folder.stat().st_ino].append(listing)
        self.position += 1

    def note_sync(self, inode: int, begun_at: int) -> None:
        if inode in self.listings:
            listings = self.listings[inode]
            covered = sum(listing.position < begun_at for listing in listings)
            del listings[: max(covered - 1, 0)]
        else:
            self.changes[inode] = [old for old in self.changes[inode] if old.position >= begun_at]

    def read_log(self, log: BinaryIO) -> None:
        """A record that a kill has cut short is of a change that was never made."""
        first_position = self.position
        while len(header := log.read(HEADER.size)) == HEADER.size:
            kind, inode, offset, length, old_size, payload_size = HEADER.unpack(header)
            record = Record(self.position, kind, offset, length, old_size, log.read(payload_size))
            if len(record.payload) < payload_size:
                return
            self.position += 1
            if kind == SYNC:
                self.note_sync(inode, first_position + offset)
            elif kind == LISTING:
                self.listings[inode].append(record)
            else:
                self.changes[inode].append(record)

    def forget_what_cannot_come_back(self) -> None:
        reachable = set()
        waiting = [Entry(True, root.stat().st_ino, "") for root in self.roots()]
        while waiting:
            entry = waiting.pop()
            if entry.is_folder and entry.inode not in reachable:
                for listing in self.listings[entry.inode]:
                    waiting += entries_of(listing)
            reachable.add(entry.inode)
        for records in (self.changes, self.listings):
            for inode in records.keys() - reachable:
                del records[inode]
        for path in self.kept.iterdir():
            if int(path.name) in reachable:
                continue
            if path.is_dir():
                path.rmdir()
            else:
                path.unlink()

    def absorb_log(self) -> None:
        """After each exit. What a kill leaves unsynced, a later power cut can still take."""
        if not self.log.exists():
            return
        with self.log.open("rb") as log:
            self.read_log(log)
        self.log.unlink()
        for root in self.roots():
            self.list_tree(root)
        self.forget_what_cannot_come_back()

    def rebuild_folder(self, inode: int, target: Path, rng: random.Random | None) -> None:
        target.mkdir(mode=0o700)
        listings = self.listings[inode]
        listing = rng.choice([listings[0], rng.choice(listings)]) if rng else listings[0]
        for entry in entries_of(listing):
            if entry.is_folder:
                self.rebuild_folder(entry.inode, target / entry.name, rng)
            else:
                os.link(self.kept / str(entry.inode), target / entry.name)

    def lose_names(self) -> None:
        """The power cut in which every write survives, and no unsynced change of a folder."""
        self.absorb_log()
        self.changes.clear()
        self.lose_power(None)

    def lose_power(self, rng: random.Random | None) -> int:
        """Without `rng`, nothing unsynced survives. Returns how many changes were unsynced."""
        self.absorb_log()
        unsynced = sum(map(len, self.changes.values()))
        for inode, changes in self.changes.items():
            # File systems do not cut a file off by halves.
            may_tear = all(change.kind != SHRINK for change in changes)
            with (self.kept / str(inode)).open("r+b") as file:
                if rng and may_tear and rng.random() < 0.6:
                    tear(file, changes, rng)
                else:
                    keep_first(file, changes, rng.randint(0, len(changes)) if rng else 0)
        rebuilt = self.data.with_name("rebuilt")
        for root in self.roots():
            self.rebuild_folder(root.stat().st_ino, rebuilt, rng)
            shutil.rmtree(root)
            rebuilt.rename(root)
        self.sync_everything()
        return unsynced
