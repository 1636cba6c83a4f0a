/* near_copies.h: bytes that compress, and versions of them. Results are in the scratch arena. */
#pragma once

#include "tests/unit/support/unit.h"

/* It compresses to about half, and is the same for one `variety` whatever the seed. */
struct slice prose(uint32_t variety, size_t len);
/* Changes one byte in each `stride` bytes, at places that come from the seed. */
struct slice edit_every(struct slice bytes, size_t stride);
