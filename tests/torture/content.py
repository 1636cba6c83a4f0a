"""The bodies that clients write, and the test of what they read."""

import hashlib
import random

from node import KIB, MIB

SHARED_BLOCKS = 16
EDIT_SPACING = 8 * KIB
SMALLEST_PART = 5 * MIB


def md5_hex(data: bytes) -> str:
    return hashlib.md5(data).hexdigest()


def new_block(rng: random.Random) -> bytes:
    size = rng.randrange(40 * KIB, 200 * KIB)
    is_compressible = rng.random() < 0.3
    return rng.randbytes(size // 2).hex().encode() if is_compressible else rng.randbytes(size)


def near_copy(block: bytes, rng: random.Random) -> bytes:
    """It differs a little in every chunk, so only repack can store the two as one."""
    edited = bytearray(block)
    for start in range(0, len(block) - EDIT_SPACING, EDIT_SPACING):
        at = start + rng.randrange(EDIT_SPACING)
        edited[at : at + 8] = rng.randbytes(8)
    return bytes(edited)


class Content:
    """Bodies share blocks, each of which is used about once in a grace. So a chunk often loses its
    last reference and is uploaded again just when it is collected. Blocks are replaced now and
    then, since objects that stay would else come to hold them all. Most are replaced by a
    near-copy, which repack stacks on them."""

    def __init__(self, rng: random.Random):
        self.blocks = [new_block(rng) for _ in range(SHARED_BLOCKS)]
        self.large_block = rng.randbytes(SMALLEST_PART)
        self.md5_of_multipart: dict[str, str] = {}

    def shared_block(self, rng: random.Random) -> bytes:
        position = rng.randrange(SHARED_BLOCKS)
        draw = rng.random()
        if draw < 0.1:
            self.blocks[position] = new_block(rng)
        elif draw < 0.4:
            self.blocks[position] = near_copy(self.blocks[position], rng)
        return self.blocks[position]

    def body(self, rng: random.Random) -> bytes:
        """Most end in bytes of their own, so that a read shows which write it saw."""
        own = rng.randbytes(16)
        draw = rng.random()
        if draw < 0.3:
            return own * rng.randint(1, KIB // len(own))
        if draw < 0.6:
            return rng.randbytes(rng.randrange(KIB + 1, 20 * KIB))
        if draw < 0.7:
            return self.shared_block(rng)
        if draw < 0.99:
            return self.shared_block(rng) + self.shared_block(rng) + own
        # More than one batch, so it has a staging marker.
        return self.shared_block(rng) + self.large_block[: 5 * MIB // 2] + own

    def parts(self, rng: random.Random) -> list[bytes]:
        return [self.large_block] * (rng.random() < 0.15) + [self.body(rng)]

    def etag_of_parts(self, parts: list[bytes]) -> str:
        digests = b"".join(hashlib.md5(part).digest() for part in parts)
        etag = f"{md5_hex(digests)}-{len(parts)}"
        self.md5_of_multipart[etag] = md5_hex(b"".join(parts))
        return etag

    def is_body_of(self, etag: str, body: bytes) -> bool:
        return md5_hex(body) == self.md5_of_multipart.get(etag, etag)
