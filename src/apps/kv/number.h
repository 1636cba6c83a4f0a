/* number.h decodes and encodes the KV values that can be summed: a number or a bigint in V8's
 * serialization format, and an unsigned 64-bit integer in little-endian order (LE64).
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include <openssl/bn.h>

#include "keys/records/kv_record.h"

enum number_kind {
    NUMBER_NONE, /* Any other value. */
    NUMBER_DOUBLE,
    NUMBER_BIGINT,
    NUMBER_U64,
};

/* A zeroed struct is NUMBER_NONE. */
struct kv_number {
    enum number_kind kind;
    double real;
    BIGNUM *big;
    uint64_t u64;
};

void kv_number_release(struct kv_number *number);
#define AUTO_NUMBER AUTO(kv_number_release) struct kv_number

struct kv_number kv_number_read(enum kv_encoding encoding, struct slice data);
/* Writes numbers and bigints in version 15 of V8's format, which Node 20 reads too. */
struct kv_record kv_number_write(struct arena *arena, const struct kv_number *number);
