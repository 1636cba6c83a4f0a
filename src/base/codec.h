/* codec.h writes and reads the integers and byte strings that every binary format in Talus is made
 * of. The codec_ functions write, and a cursor reads.
 *
 * Invariants: Fixed-width integers are big-endian, so their byte order is their numeric order. A
 * cursor that runs out of bytes yields zeros and stays failed, so a caller checks it only once, at
 * the end.
 *
 * Threads: There is no shared state. Only one thread at a time may use a cursor. */
#pragma once

#include "src/base/slice.h"

/* `width` is in bytes, at most 8. */
void codec_store(void *out, uint64_t value, size_t width);
void codec_put_fixed(GString *out, uint64_t value, size_t width);
void codec_put_varint(GString *out, uint64_t value);
/* Writes the length as a varint, and then the bytes. */
void codec_put_bytes(GString *out, struct slice bytes);

struct cursor {
    struct slice rest;
    bool failed;
};

uint64_t cursor_fixed(struct cursor *cursor, size_t width);
uint64_t cursor_varint(struct cursor *cursor);
/* Fails the cursor if the number is above `max`. */
uint64_t cursor_at_most(struct cursor *cursor, uint64_t max);
struct slice cursor_raw(struct cursor *cursor, size_t len);
void cursor_copy(struct cursor *cursor, void *out, size_t len);
struct slice cursor_bytes(struct cursor *cursor);
/* Reads a byte string into `out` as a C string. Fails the cursor unless the string and its NUL fit
 * in `size`. */
void cursor_text(struct cursor *cursor, char *out, size_t size);
/* True if every read succeeded and something is left. */
bool cursor_has_more(const struct cursor *cursor);
/* True if every read succeeded and nothing is left. */
MUST_USE bool cursor_done(const struct cursor *cursor);
