"""Starts a node whose clock the test can move."""

import tempfile
from pathlib import Path

from torture.nodes.control import chaos_environment, create_control


def start_with_clock(node, offset):
    """`node.control.clock_offset_s` changes the offset while the node runs."""
    switches = Path(tempfile.mkdtemp(dir=node.folder.parent))
    node.control = create_control(switches)
    node.control.clock_offset_s = offset
    node.env |= chaos_environment(switches)
    return node.start()
