/* value.h holds the framing that all stored values share, and the two simplest values: a row of
 * counters and a single number.
 *
 * Invariants: A value starts with its format version. Decoding fails on any other version, on a
 * missing byte and on a surplus byte, always with ERR_CORRUPT.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/base/arena.h"
#include "src/base/codec.h"
#include "src/base/error.h"

/* A value with no fields. */
#define EMPTY_VALUE SLICE("\x01")

/* Starts encoding a value. Append its fields, and finish with arena_take. */
GString *value_begin(void);
/* Starts decoding a value. Read its fields, and then call value_close, which reports any
 * failure. */
struct cursor value_open(struct slice value);
MUST_USE bool value_close(const struct cursor *cursor, const char *what, struct error *err);

/* Counters are the operand and the target of txn_sum and txn_max, which work field by field. */
enum {
    COUNTERS_MAX = 8
};

struct counters {
    uint64_t fields[COUNTERS_MAX];
};

struct slice counters_encode(struct arena *arena, const struct counters *counters);
/* An absent value decodes as all zeros. */
MUST_USE bool counters_decode(struct slice value, struct counters *out, struct error *err);

/* A number is stored as counters with one field. */
struct slice number_encode(struct arena *arena, uint64_t number);
MUST_USE bool number_decode(struct slice value, uint64_t *out, struct error *err);
