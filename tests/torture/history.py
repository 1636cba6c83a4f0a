"""What clients asked and were told, and what S3 must answer in each state.

A history is of one group of keys, which are numbered. Copies and lists stay within a group, so
each group can be checked by itself. A key's value is the ETag that its current version has without
encryption, or MARKER, or None if it has no version.
"""

import math
from dataclasses import dataclass

Value = str | None
State = tuple[Value, ...]

# It is false, as None is: a delete marker differs from nothing only to a delete with If-Match.
MARKER = ""
# What a list or a copy shows of an object whose ETag says nothing of its bytes.
OPAQUE = "opaque"

DONE = "done"
NOT_FOUND = "not found"
REFUSED = "precondition failed"
UNKNOWN = "unknown"


@dataclass
class Operation:
    kind: str  # get, list, put, delete or copy
    key: int = 0
    value: Value = None  # What a put or a delete leaves.
    source: int = 0  # What a copy reads.
    if_match: Value = None
    if_absent: bool = False
    has_opaque_etags: bool = False
    began: float = 0
    ended: float = math.inf
    # Of a get or a copy the value, of a list the state, or else one of the constants above.
    result: str | State = UNKNOWN
    request_id: str = ""
    note: str = ""  # For the reader of a failure.

    @property
    def is_read(self) -> bool:
        return self.kind in ("get", "list")

    def shown(self, value: str) -> str:
        return OPAQUE if self.has_opaque_etags else value

    def __str__(self) -> str:
        words = [f"{self.began:9.4f} {self.ended:9.4f} {self.kind}"]
        words += [f"key {self.key}"] * (self.kind != "list")
        words += [f"from key {self.source}"] * (self.kind == "copy")
        words += [f"= {self.value}"] * (self.kind == "put")
        words += [f"if {self.if_match}"] * bool(self.if_match)
        words += ["if absent"] * self.if_absent
        return f"{' '.join(words)} -> {self.result} ({self.note})"


def perform(operation: Operation, state: State) -> tuple[str | State, State]:
    """The answer that the operation gets in this state, and the state after it."""
    old = state[operation.key]
    if operation.kind == "list":
        return tuple(operation.shown(value) if value else None for value in state), state
    if operation.kind == "get":
        return old or NOT_FOUND, state
    if operation.kind == "copy" and not state[operation.source]:
        return NOT_FOUND, state
    # A marker is something to a conditional delete, and nothing to a conditional write.
    if operation.if_match and (old is None if operation.kind == "delete" else not old):
        return NOT_FOUND, state
    is_mismatch = old is not None and operation.if_match not in (None, old)
    if is_mismatch or (operation.if_absent and old):
        return REFUSED, state
    new = state[operation.source] if operation.kind == "copy" else operation.value
    after = (*state[: operation.key], new, *state[operation.key + 1 :])
    return operation.shown(new) if operation.kind == "copy" and new else DONE, after
