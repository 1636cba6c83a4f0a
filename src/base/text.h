/* text.h converts bytes to and from hex, base64 and URI escapes. The decoders reject malformed
 * input.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/base/arena.h"

/* Writes the last `len` digits, and no NUL. It is for listings, where printf is too slow. */
void decimal_write(uint64_t number, size_t len, char *out);

/* Writes 2 * len lower-case digits and a NUL. */
void hex_write(const void *bytes, size_t len, char *out);
const char *hex_encode(struct arena *arena, struct slice bytes);
/* The text must encode exactly len bytes. */
MUST_USE bool hex_decode(struct slice text, void *out, size_t len);

const char *base64_encode(struct arena *arena, struct slice bytes);
MUST_USE bool base64_decode(struct arena *arena, struct slice text, struct slice *out);

/* Escapes all but RFC 3986's unreserved characters and those in `keep`, which may be NULL. */
void uri_append_escaped(GString *out, struct slice bytes, const char *keep);
/* Accepts %00; a plus stays a plus. */
MUST_USE bool uri_unescape(struct arena *arena, struct slice text, struct slice *out);
/* The same, but a plus is a space, as in a query and in all that S3 escapes. */
MUST_USE bool uri_unescape_plus(struct arena *arena, struct slice text, struct slice *out);
