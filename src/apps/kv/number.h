/* number.h: the values that can be summed, in V8's encoding and in LE64. */
#pragma once

#include <openssl/bn.h>

#include "keys/records/kv_record.h"

enum number_kind {
    NUMBER_NONE, /* Any other value. */
    NUMBER_DOUBLE,
    NUMBER_BIGINT,
    NUMBER_U64,
};

/* Zeroed, it is none. */
struct kv_number {
    enum number_kind kind;
    double real;
    BIGNUM *big;
    uint64_t whole;
};

void kv_number_release(struct kv_number *number);
#define AUTO_NUMBER AUTO(kv_number_release) struct kv_number

struct kv_number kv_number_read(enum kv_encoding encoding, struct slice data);
/* In version 15 of V8's encoding, which Node 20 reads too. */
struct kv_record kv_number_write(struct arena *arena, const struct kv_number *number);
