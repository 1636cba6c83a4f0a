"""Repack's rows as census prints them, and what must hold between them."""

from collections import Counter, defaultdict
from typing import NamedTuple

from ..violation import Violation


class Stack(NamedTuple):
    extent: str
    alive: int
    dead: int


class Extents:
    def __init__(self) -> None:
        self.homes: dict[str, str] = {}  # The stack of each chunk that has one.
        self.stacked = 0
        self.stacks: dict[str, Stack] = {}
        self.ids: set[str] = set()
        # These two are by extent. A shard is its drive and its file's name.
        self.listed: dict[str, set[str]] = defaultdict(set)
        self.shards: dict[str, set[tuple[str, str]]] = defaultdict(set)
        self.misplaced: set[str] = set()
        self.wasteful: set[str] = set()
        self.sketched: set[str] = set()

    def note_home(self, sha: str, stack: str) -> None:
        if int(stack, 16):
            self.homes[sha] = stack

    def note(self, line: list[str]) -> None:
        match line:
            case ["stacked", count]:
                self.stacked = int(count)
            case ["stack", stack, extent, alive, dead]:
                self.stacks[stack] = Stack(extent, int(alive), int(dead))
            case ["extent", extent]:
                self.ids.add(extent)
            case ["lists", extent, stack]:
                self.listed[extent].add(stack)
            case ["shard", extent, drive, file]:
                self.shards[extent].add((drive, file))
            case ["misplaced", extent]:
                self.misplaced.add(extent)
            case ["waste", extent]:
                self.wasteful.add(extent)
            case ["sketch", sha]:
                self.sketched.add(sha)
            case _:
                raise ValueError(f"census has printed {line}")

    def require_consistent(self, counted: set[str]) -> None:
        """`counted` holds the chunks that have a count record."""
        alive = Counter(self.homes.values())
        if missing := alive.keys() - self.stacks.keys():
            raise Violation("lost", f"counts name the stacks {missing}, which have no row")
        for name, stack in self.stacks.items():
            if name not in self.listed[stack.extent]:
                raise Violation("lost", f"no extent lists stack {name}: {stack}")
            if stack.alive != alive[name]:
                raise Violation("miscounted", f"{alive[name]} counts name stack {name}: {stack}")
        if self.stacked != len(self.homes):
            raise Violation("miscounted", f"{len(self.homes)} stacked chunks, not {self.stacked}")
        for extent in self.ids - self.wasteful:
            stacks = [self.stacks.get(name) for name in self.listed[extent]]
            if any(not stack or stack.dead or stack.extent != extent for stack in stacks):
                raise Violation("left over", f"no rewrite will find what is dead in {extent}")
        if strays := self.sketched - counted:
            raise Violation("left over", f"sketch rows lead to the swept chunks {strays}")

    def require_copies(self, files: dict[str, set[str]]) -> None:
        """`files` holds each drive's shards, by its id. Repair must be done."""
        if self.misplaced:
            raise Violation("too few copies", f"after repair, {self.misplaced} still need healing")
        for extent, shards in self.shards.items():
            if len({drive for drive, _ in shards}) < len(shards):
                raise Violation("too few copies", f"one drive has two shards of {extent}: {shards}")
        for drive, file in (shard for shards in self.shards.values() for shard in shards):
            if file not in files.get(drive, ()):
                raise Violation("too few copies", f"after repair, {drive} lacks the shard {file}")
