"""The switches of chaos.so in one node. tests/tools/chaos/control.h explains each."""

import ctypes
import mmap
from pathlib import Path

from node import BUILD

DISK_HAS_ROOM, DISK_FULL, DISK_FULL_UNANNOUNCED = range(3)
DISK_IN_ORDER, DISK_FAILS_WRITES, DISK_FAILS_SYNCS, DISK_DEAD, DISK_HANGS, DISK_FILLS = range(6)
LINK_DEAF_DIALED = 1
LINK_DEAF_ACCEPTED = 2
LINK_DEAF = LINK_DEAF_DIALED | LINK_DEAF_ACCEPTED
LINK_RESETS = 4
USUAL_SYNC_US_MAX = 2000


class Control(ctypes.Structure):
    _fields_ = [
        ("clock_offset_s", ctypes.c_int64),
        ("disk_state", ctypes.c_int64),
        ("sync_us_max", ctypes.c_int64),
        ("fatal_sync", ctypes.c_int64),
        ("fatal_thread", ctypes.c_char * 16),
        ("fatal_suffix", ctypes.c_char * 16),
        ("stall_ms", ctypes.c_int64),
        ("stall_one_in", ctypes.c_int64),
        ("stalls_requests", ctypes.c_int64),
        ("own_address", ctypes.c_int64),
        ("peer_port", ctypes.c_int64),
        ("has_cut_links", ctypes.c_int64),
        ("links", ctypes.c_uint8 * 256),
        ("has_faulty_disks", ctypes.c_int64),
        ("disk_faults", ctypes.c_uint8 * 1024),
    ]

    def cut_link(self, peer_number: int, flags: int) -> None:
        self.links[peer_number] |= flags
        self.has_cut_links = True

    def mend_links(self) -> None:
        self.has_cut_links = False
        self.links[:] = bytes(len(self.links))


def chaos_environment(folder: Path) -> dict[str, str]:
    return {
        "LD_PRELOAD": str(BUILD / "chaos.so"),
        "ASAN_OPTIONS": "verify_asan_link_order=0",
        "CHAOS_FOLDER": str(folder),
    }


def create_control(folder: Path) -> Control:
    """A field that is set takes effect in the running node at once."""
    path = folder / "control"
    path.write_bytes(bytes(ctypes.sizeof(Control)))
    with path.open("r+b") as file:
        control = Control.from_buffer(mmap.mmap(file.fileno(), 0))
    control.sync_us_max = USUAL_SYNC_US_MAX
    return control
