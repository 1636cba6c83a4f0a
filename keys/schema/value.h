/* value.h: what all stored values share, and the plainest of them.
 * Invariants: A value starts with its format version. Decoding fails on any other version, on a
 *             missing byte and on a surplus one, always with ERR_CORRUPT. */
#pragma once

#include "src/base/arena.h"
#include "src/base/codec.h"
#include "src/base/error.h"

/* A value with no fields. */
#define EMPTY_VALUE SLICE("\x01")

/* End with arena_take. */
GString *value_begin(void);
struct cursor value_open(struct slice value);
MUST_USE bool value_close(const struct cursor *cursor, const char *what, struct error *err);

/* The operand and the target of sum, min and max, which work field by field. */
enum {
    COUNTERS_MAX = 8
};

struct counters {
    uint64_t fields[COUNTERS_MAX];
};

struct slice counters_encode(struct arena *arena, const struct counters *counters);
/* An absent value is all zeros. */
MUST_USE bool counters_decode(struct slice value, struct counters *out, struct error *err);

/* One number, as counters. */
struct slice number_encode(struct arena *arena, uint64_t number);
MUST_USE bool number_decode(struct slice value, uint64_t *out, struct error *err);
