"""The corpus's invented sets. Each is the same for the same seed."""

import itertools
import json
import random
import sqlite3
import string
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

VERSIONS = 10
ORDERS = 300_000
LOG_LINES = 100_000
SECTOR = 4096
IMAGE_SECTORS = (128 << 20) // SECTOR
REWRITTEN_SECTORS = 300
START = datetime(2026, 1, 1)
STATES = ["placed", "paid", "packed", "shipped", "delivered", "returned"]
SCHEMA = """
        CREATE TABLE orders (id INTEGER PRIMARY KEY, token, email, state, cents, changed, note);
        CREATE INDEX by_token ON orders (token);
        CREATE INDEX by_email ON orders (email);
"""

Order = tuple[int, str, str, str, int, str, str]


class Words:
    """Invented words, drawn as unevenly as real ones are."""

    def __init__(self, rng: random.Random) -> None:
        endings = ["a", "e", "i", "o", "u", "ar", "en", "il"]
        syllables = [letter + ending for letter in "bcdfghklmnprstvw" for ending in endings]
        self.rng = rng
        self.words = ["".join(rng.choices(syllables, k=rng.randint(1, 4))) for _ in range(20_000)]
        ranks = range(1, len(self.words) + 1)
        self.weights = list(itertools.accumulate(1 / rank for rank in ranks))

    def take(self, count: int, separator: str = " ") -> str:
        return separator.join(self.rng.choices(self.words, cum_weights=self.weights, k=count))


def new_order(rng: random.Random, words: Words, number: int) -> Order:
    placed = START + timedelta(seconds=number * 20 + rng.randrange(20))
    return (
        number,
        f"{rng.getrandbits(128):032x}",
        words.take(2, ".") + "@example.org",
        rng.choice(STATES),
        rng.randrange(100, 90_000),
        placed.isoformat(" "),
        words.take(rng.randint(4, 20)),
    )


def new_state(rng: random.Random, night: int) -> tuple[str, str]:
    """With the time of the change."""
    changed = START + timedelta(days=100 + night, seconds=rng.randrange(86_400))
    return rng.choice(STATES), changed.isoformat(" ")


def as_copy(rows: Iterable[Order]) -> bytes:
    lines = ("\t".join(map(str, row)) for row in rows)
    return ("COPY orders FROM stdin;\n" + "\n".join(lines) + "\n\\.\n").encode()


def shop_nights(
    rng: random.Random, path: Path, orders: int, nights: int
) -> Iterator[sqlite3.Connection]:
    """The shop's database at `path`, after each night's changes."""
    words = Words(rng)
    count = 0
    with closing(sqlite3.connect(path)) as shop:
        shop.executescript(SCHEMA)
        for night in range(nights):
            for number in rng.sample(range(count), count // 100):
                change = (*new_state(rng, night), number)
                shop.execute("UPDATE orders SET state = ?, changed = ? WHERE id = ?", change)
            gone = [(number,) for number in rng.sample(range(count), count // 1000)]
            shop.executemany("DELETE FROM orders WHERE id = ?", gone)
            added = count // 200 or orders
            rows = (new_order(rng, words, number) for number in range(count, count + added))
            shop.executemany("INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
            count += added
            shop.commit()
            yield shop


def dump(
    rng: random.Random, scratch: Path, orders: int = ORDERS, nights: int = VERSIONS
) -> Iterator[bytes]:
    for shop in shop_nights(rng, scratch / "shop.db", orders, nights):
        yield as_copy(shop.execute("SELECT * FROM orders ORDER BY id"))


def sqlite(rng: random.Random, scratch: Path) -> Iterator[bytes]:
    for _ in shop_nights(rng, scratch / "shop.db", ORDERS, VERSIONS):
        yield (scratch / "shop.db").read_bytes()


def logs(rng: random.Random, _scratch: Path) -> Iterator[bytes]:
    words = Words(rng)
    agents = [
        f"Mozilla/5.0 ({words.take(3, '; ')}) {words.take(1)}/{rng.randrange(140)}.0"
        for _ in range(300)
    ]

    def request(day: int, line: int) -> dict[str, object]:
        return {
            "time": (START + timedelta(days=day, seconds=line * 0.8 + rng.random())).isoformat(),
            "client": f"10.{rng.randrange(4)}.{rng.randrange(16)}.{rng.randrange(256)}",
            "path": "/" + words.take(rng.randint(1, 3), "/"),
            "status": rng.choices([200, 304, 404, 500], [85, 10, 4, 1])[0],
            "bytes": int(rng.lognormvariate(8, 2)),
            "agent": agents[int(rng.paretovariate(1)) % len(agents)],
        }

    for day in range(VERSIONS):
        yield "\n".join(json.dumps(request(day, line)) for line in range(LOG_LINES)).encode()


def moved(rng: random.Random, _scratch: Path) -> Iterator[bytes]:
    """As in a heap table, a changed row leaves its place. Half go to the end, and half into
    places that others left."""
    words = Words(rng)
    rows = [new_order(rng, words, number) for number in range(ORDERS)]
    for night in range(VERSIONS):
        yield as_copy(rows)
        places = rng.sample(range(ORDERS), ORDERS // 100)
        changed: list[Order] = []
        for place in places:
            number, token, email, _, cents, _, note = rows[place]
            state, time = new_state(rng, night)
            changed.append((number, token, email, state, cents, time, note))
        half = len(places) // 2
        refilled = dict(zip(places[half:], changed[:half]))
        left = set(places[:half])
        rows = [refilled.get(place, row) for place, row in enumerate(rows) if place not in left]
        rows += changed[half:]


def image(rng: random.Random, _scratch: Path) -> Iterator[bytes]:
    sectors = [rng.randbytes(SECTOR) for _ in range(IMAGE_SECTORS)]
    for _ in range(VERSIONS):
        yield b"".join(sectors)
        for number in rng.sample(range(IMAGE_SECTORS), REWRITTEN_SECTORS):
            sectors[number] = rng.randbytes(SECTOR)


def disguised(data: bytes, number: int) -> bytes:
    """Data of the same shape that shares nothing with it, or with that of another number.
    Versions that get the same number stay as alike as they were."""
    symbols = (string.ascii_letters + string.digits).encode()
    shuffled = bytes(random.Random(number).sample(symbols, len(symbols)))
    return data.translate(bytes.maketrans(symbols, shuffled))
