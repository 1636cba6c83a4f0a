/* slice.h defines struct slice, a pointer and a length that borrow bytes owned by someone else.
 *
 * Invariants: A slice may hold NULs, and is not NUL-terminated. A slice with a NULL pointer is
 * "absent", which differs from empty.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "src/base/compiler.h"

struct slice {
    const char *ptr;
    size_t len;
};

#define SLICE(literal) ((struct slice){"" literal, sizeof(literal) - 1})
#define NO_SLICE ((struct slice){NULL, 0})
/* The two arguments of a "%.*s". */
#define SLICE_ARGS(slice) (int)(slice).len, (slice).ptr ? (slice).ptr : ""

static inline struct slice slice_at(const void *ptr, size_t len) {
    return (struct slice){ptr, len};
}

/* Accepts NULL. */
static inline struct slice slice_of(const char *text) {
    return (struct slice){text, text ? strlen(text) : 0};
}

static inline struct slice slice_of_string(const GString *string) {
    return (struct slice){string->str, string->len};
}

static inline struct slice slice_of_bytes(GBytes *bytes) {
    return (struct slice){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
}

static inline struct slice slice_head(struct slice slice, size_t len) {
    return (struct slice){slice.ptr, MIN(len, slice.len)};
}

static inline struct slice slice_skip(struct slice slice, size_t len) {
    size_t skipped = MIN(len, slice.len);
    return skipped ? (struct slice){slice.ptr + skipped, slice.len - skipped} : slice;
}

/* The first branch is the inline fast path that GLib itself has from 2.76 on. */
static inline void slice_append(GString *out, struct slice slice) {
    if (slice.len && out->len + slice.len < out->allocated_len) {
        memcpy(out->str + out->len, slice.ptr, slice.len);
        out->len += slice.len;
        out->str[out->len] = '\0';
    } else {
        g_string_append_len(out, slice.ptr, (gssize)slice.len);
    }
}

/* Byte order, as in LevelDB and in S3 listings. */
static inline int slice_compare(struct slice a, struct slice b) {
    int order = a.ptr && b.ptr ? memcmp(a.ptr, b.ptr, MIN(a.len, b.len)) : 0;
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

/* The same for pointers to slices, as a GTree needs it. */
static inline int slice_compare_at(const void *a, const void *b) {
    return slice_compare(*(const struct slice *)a, *(const struct slice *)b);
}

static inline bool slice_equal(struct slice a, struct slice b) {
    return a.len == b.len && slice_compare(a, b) == 0;
}

static inline bool slice_is(struct slice slice, const char *text) {
    return slice.ptr && slice_equal(slice, slice_of(text));
}

bool slice_is_any_case(struct slice slice, const char *text);
bool slice_starts_with(struct slice slice, struct slice prefix);
/* Removes the prefix if it is there. */
bool slice_take_prefix(struct slice *slice, const char *prefix);
/* Returns what precedes the separator and leaves what follows; *rest is absent after the last. */
struct slice slice_split(struct slice *rest, char separator);
/* Returns the slice without leading and trailing ASCII white space. */
struct slice slice_trim(struct slice slice);
/* Unlike GLib's test, accepts U+0000. */
bool slice_is_utf8(struct slice slice);
/* Accepts only digits: fails on a sign, on blanks and on overflow. */
MUST_USE bool slice_to_number(struct slice slice, unsigned base, uint64_t *out);
