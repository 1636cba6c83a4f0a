#!/usr/bin/python3
"""Prints a compilation database. Usage: compile_commands.py COMPILER FLAG... -- SOURCE..."""

import json
import os
import sys

separator = sys.argv.index("--")
command = sys.argv[1:separator]
entries = [
    {"directory": os.getcwd(), "file": source, "arguments": [*command, "-c", source]}
    for source in sys.argv[separator + 1 :]
]
print(json.dumps(entries, indent=2))
