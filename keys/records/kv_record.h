/* kv_record.h defines the rows of a Deno KV database. Each database belongs to a channel, and its
 * keys use that channel's scope.
 *
 * Invariants: Decoded slices borrow from the value. The numbers of enum kv_encoding are stored on
 * disk. An entry that expires also has a row in FAMILY_KV_EXPIRY. That row may be stale, because
 * the entry may have changed since.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/schema/key.h"
#include "keys/schema/value.h"

enum kv_encoding {
    KV_V8 = 1,
    KV_LE64 = 2,
    KV_BYTES = 3,
};

struct kv_record {
    enum kv_encoding encoding;
    uint64_t expires_ms; /* 0 for never. */
    struct slice data;   /* Absent if there is no entry. */
};

struct slice kv_record_encode(struct arena *arena, const struct kv_record *record);
/* Accepts an absent value. */
MUST_USE bool kv_record_decode(struct slice value, struct kv_record *out, struct error *err);

/* The client's key is appended last and unescaped, so no key can reach another scope. */
struct slice kv_entry_key(struct arena *arena, struct slice scope, struct slice key);
/* Builds a key in FAMILY_KV_EXPIRY or FAMILY_KV_DELAYED, whose rows sort by the time at which they
 * are due. */
struct slice kv_due_key(struct arena *arena, enum family family, struct slice scope,
                        uint64_t due_ms, struct slice rest);

enum {
    ENQUEUE_LIST_MAX = 10
};

/* The content of a message that a database has enqueued. */
struct enqueued {
    struct slice payload;
    uint64_t back_offs_ms[ENQUEUE_LIST_MAX];
    size_t back_off_count;
    struct slice keys_if_undelivered[ENQUEUE_LIST_MAX];
    size_t key_count;
};

struct slice enqueued_encode(struct arena *arena, const struct enqueued *enqueued);
MUST_USE bool enqueued_decode(struct slice content, struct enqueued *out, struct error *err);
