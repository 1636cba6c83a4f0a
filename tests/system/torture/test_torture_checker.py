"""The torture test's checkers must accept what is right and refuse what is wrong."""

import itertools
import math
from collections import Counter

import pytest
from torture.checker import find_unexplained
from torture.history import DONE, MARKER, NOT_FOUND, OPAQUE, REFUSED, UNKNOWN, Operation, perform
from torture.nodes.extents import Extents
from torture.nodes.replicas import Replica, compare
from torture.violation import Violation

KEYS = 2


def put(began, ended, value, result=DONE, key=0, **condition):
    return Operation("put", key, value, began=began, ended=ended, result=result, **condition)


def get(began, ended, result, key=0):
    return Operation("get", key, began=began, ended=ended, result=result)


def delete(began, ended, result=DONE, key=0, **condition):
    return Operation("delete", key, began=began, ended=ended, result=result, **condition)


def copy(began, ended, result):
    """From key 0 to key 1."""
    return Operation("copy", 1, source=0, began=began, ended=ended, result=result)


def listing(began, ended, *state):
    return Operation("list", began=began, ended=ended, result=state)


def opaque(operation):
    operation.has_opaque_etags = True
    return operation


LINEARIZABLE = {
    "a marker hides an object from all but a conditional delete": [
        put(0, 1, "a"),
        delete(2, 3, value=MARKER),
        get(4, 5, NOT_FOUND),
        listing(4, 5, None, None),
        copy(4, 5, NOT_FOUND),
        put(4, 5, "b", NOT_FOUND, if_match="a"),
        delete(4, 5, REFUSED, value=MARKER, if_match="a"),
        put(6, 7, "b", if_absent=True),
    ],
    "opaque ETags show only that there is an object": [
        put(0, 1, "a"),
        opaque(listing(2, 3, OPAQUE, None)),
        opaque(copy(4, 5, OPAQUE)),
        get(6, 7, "a", key=1),
    ],
    "nothing": [],
    "a read sees the last write": [put(0, 1, "a"), put(2, 3, "b"), get(4, 5, "b")],
    "reads during a write see the old, then the new": [
        put(0, 9, "a"),
        get(1, 2, NOT_FOUND),
        get(3, 4, "a"),
    ],
    "the write that ends first may be the later": [put(0, 5, "a"), put(1, 2, "b"), get(6, 7, "b")],
    "a failed write did not happen": [put(0, 1, "a", UNKNOWN), get(2, 3, NOT_FOUND)],
    "a failed write happened long after its answer": [
        put(0, 1, "a", UNKNOWN),
        put(2, 3, "b"),
        get(4, 5, "b"),
        get(6, 7, "a"),
    ],
    "a failed write explains a refusal": [
        put(0, 1, "a", UNKNOWN),
        put(2, 3, "b", REFUSED, if_absent=True),
    ],
    "a failed copy of a failed write, which is then overwritten": [
        copy(0, 1, UNKNOWN),
        put(2, 3, "a", UNKNOWN),
        put(4, 5, "b"),
        listing(6, 7, "b", "a"),
    ],
    "a failed read says nothing": [put(0, 1, "a"), get(2, 3, UNKNOWN)],
    "one of two swaps wins": [
        put(0, 1, "a"),
        put(2, 5, "b", REFUSED, if_match="a"),
        put(3, 4, "c", if_match="a"),
    ],
    "a swap of nothing is not found": [put(0, 1, "b", NOT_FOUND, if_match="a")],
    "a list sees one of two racing writes": [
        put(0, 5, "a"),
        put(0, 5, "b", key=1),
        listing(1, 2, None, "b"),
    ],
}

NOT_LINEARIZABLE = {
    "a read goes past a marker": [put(0, 1, "a"), delete(2, 3, value=MARKER), get(4, 5, "a")],
    "an opaque list misses an object": [put(0, 1, "a"), opaque(listing(2, 3, None, None))],
    "an opaque copy has old bytes": [
        put(0, 1, "a"),
        put(2, 3, "b"),
        opaque(copy(4, 5, OPAQUE)),
        get(6, 7, "a", key=1),
    ],
    "a lost write": [put(0, 1, "a"), get(2, 3, NOT_FOUND)],
    "a stale read": [put(0, 1, "a"), put(2, 3, "b"), get(4, 5, "a")],
    "a read of what nobody wrote": [put(0, 1, "a"), get(2, 3, "b")],
    "a read of the future": [get(0, 1, "a"), put(2, 3, "a")],
    "a read of a future failed write": [get(0, 1, "a"), put(2, 3, "a", UNKNOWN)],
    "reads go back during a write": [put(0, 9, "a"), get(1, 2, "a"), get(3, 4, NOT_FOUND)],
    "a deleted object is back": [put(0, 1, "a"), delete(2, 3), get(4, 5, "a")],
    "a failed write is seen, then gone": [
        put(0, 1, "a", UNKNOWN),
        get(2, 3, "a"),
        get(4, 5, NOT_FOUND),
    ],
    "a failed write happens twice": [
        put(0, 1, "a", UNKNOWN),
        get(2, 3, "a"),
        put(4, 5, "b"),
        get(6, 7, "a"),
    ],
    "a failed write ignores its condition": [
        put(0, 1, "a"),
        put(2, 3, "b", UNKNOWN, if_absent=True),
        get(4, 5, "b"),
    ],
    "two creates win": [put(0, 3, "a", if_absent=True), put(1, 2, "b", if_absent=True)],
    "two swaps win": [put(0, 1, "a"), put(2, 5, "b", if_match="a"), put(3, 4, "c", if_match="a")],
    "a refusal without a reason": [put(0, 1, "a"), put(2, 3, "b", REFUSED, if_match="a")],
    "a refused write is seen": [
        put(0, 1, "a"),
        put(2, 3, "b", REFUSED, if_absent=True),
        get(4, 5, "b"),
    ],
    "a delete ignores its condition": [put(0, 1, "a"), delete(2, 3, if_match="b")],
    "a list misses a key": [put(0, 1, "a"), listing(2, 3, None, None)],
    "a list is of no one moment": [put(1, 2, "a"), put(3, 4, "b", key=1), listing(0, 5, None, "b")],
    "two lists disagree on the order": [
        put(0, 9, "a"),
        put(0, 9, "b", key=1),
        listing(1, 8, "a", None),
        listing(1, 8, None, "b"),
    ],
    "a copy commits after its source has changed": [
        put(0, 1, "a"),
        copy(2, 9, "a"),
        put(3, 4, "b"),
        get(5, 6, NOT_FOUND, key=1),
    ],
}


@pytest.mark.parametrize("name", LINEARIZABLE)
def test_it_accepts(name):
    assert find_unexplained(LINEARIZABLE[name], KEYS) is None


@pytest.mark.parametrize("name", NOT_LINEARIZABLE)
def test_it_refuses(name):
    assert find_unexplained(NOT_LINEARIZABLE[name], KEYS) in NOT_LINEARIZABLE[name]


def random_history(rng, length, longest, share_unanswered, values):
    """Of a correct store: each operation takes effect at the time that is its number."""
    history = []
    state = (None,) * KEYS
    for moment in range(length):
        kind = rng.choice(["get", "list", "put", "put", "delete", "copy"])
        operation = Operation(kind, rng.randrange(KEYS), source=rng.randrange(KEYS))
        operation.value = rng.choice(values) if kind == "put" else None
        operation.if_match = rng.choice([None, None, None, *state])
        operation.began = moment - rng.uniform(0, longest)
        operation.ended = moment + rng.uniform(0, longest)
        result, after = perform(operation, state)
        if rng.random() >= share_unanswered:
            operation.result = result
        if operation.result != UNKNOWN or rng.random() < 0.5:
            state = after
        history.append(operation)
    return history


def explains(order):
    state = (None,) * KEYS
    latest_beginning = -math.inf
    for operation in order:
        result, state = perform(operation, state)
        latest_beginning = max(latest_beginning, operation.began)
        if operation.result != UNKNOWN:
            if result != operation.result or operation.ended < latest_beginning:
                return False
    return True


def test_it_agrees_with_trying_every_order(rng):
    """An unanswered write that is ordered last is as good as one that never happened."""
    verdicts = Counter()
    for _ in range(1000):
        history = random_history(rng, 6, 2, 0.25, "abc")
        moved = rng.choice(history)
        moved.began = rng.uniform(-2, 7)
        moved.ended = moved.began + 1
        expected = any(map(explains, itertools.permutations(history)))
        assert (find_unexplained(history, KEYS) is None) == expected, "\n".join(map(str, history))
        verdicts[expected] += 1
    assert min(verdicts[True], verdicts[False]) > 50


def test_it_finds_one_stale_read_in_a_long_history(rng):
    history = random_history(rng, 300, 5, 0.04, [str(number) for number in range(1000)])
    history += [put(-20, -19, "first"), delete(-18, -17)]
    assert find_unexplained(history, KEYS) is None
    stale = get(250, 251, "first")
    assert find_unexplained([*history, stale], KEYS) is stale


def replica(name, **changes):
    fields = {"hash": "1", "references": Counter(a=2), "counts": Counter(a=2, b=0), "held": {"a"}}
    return Replica(name, **fields | changes)


@pytest.mark.parametrize(
    "changes, kind",
    [
        ({"hash": "2"}, "replicas differ"),
        ({"counts": Counter(a=1)}, "miscounted"),
        ({"counts": Counter(a=2, b=1)}, "miscounted"),
        ({"counts": Counter()}, "miscounted"),
        ({"held": set()}, "too few copies"),
        ({"strays": ["!odd|"]}, "left over"),
    ],
)
def test_a_wrong_replica_is_noticed(changes, kind):
    compare([replica("one"), replica("two"), replica("three")])
    with pytest.raises(Violation, match=f"^{kind}"):
        compare([replica("one", **changes), replica("two"), replica("three")])


EXTENT_ROWS = ["stacked 1", "stack 5 e 1 0", "extent e", "lists e 5", "shard e n e"]


def check_extents(rows, files):
    """Chunk a is the only one, and its count names stack 5."""
    extents = Extents()
    extents.note_home("a", "5")
    for row in filter(None, rows):
        extents.note(row.split())
    extents.require_consistent({"a"})
    extents.require_copies({"n": files})


@pytest.mark.parametrize(
    "old, new, kind",
    [
        ("stack 5 e 1 0", "", "lost"),
        ("lists e 5", "lists e 6", "lost"),
        ("stack 5 e 1 0", "stack 5 e 2 0", "miscounted"),
        ("stacked 1", "stacked 2", "miscounted"),
        ("stack 5 e 1 0", "stack 5 e 1 1", "left over"),
        ("", "lists e 6", "left over"),
        ("", "sketch b", "left over"),
        ("", "misplaced e", "too few copies"),
        ("", "shard e m e", "too few copies"),
        ("", "shard e n f", "too few copies"),
    ],
)
def test_a_wrong_row_of_repack_is_noticed(old, new, kind):
    with pytest.raises(Violation, match=f"^{kind}:"):
        check_extents([row for row in EXTENT_ROWS if row != old] + [new], {"e", "f"})


def test_an_extent_counts_only_where_its_file_is():
    check_extents(EXTENT_ROWS, {"e"})
    with pytest.raises(Violation, match="^too few copies:"):
        check_extents(EXTENT_ROWS, set())
