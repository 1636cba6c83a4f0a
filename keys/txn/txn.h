/* txn.h builds and parses transactions, which are the only way in which replicated state changes.
 * raft/state/apply.c applies them.
 *
 * Invariants: A transaction applies whole or not at all. Its checks run first, then its mutations
 * in order, then its changes of references, summed per chunk. It is built directly in the form in
 * which the Raft log stores it.
 *
 * Threads: Only one thread at a time may use a transaction. */
#pragma once

#include "keys/records/reference_record.h"
#include "keys/schema/key.h"
#include "keys/schema/row.h"

/* A zeroed struct is an empty transaction. */
struct txn {
    GString *bytes;
    bool writes; /* Whether the transaction holds anything but checks. */
};

void txn_release(struct txn *txn);
#define AUTO_TXN AUTO(txn_release) struct txn
struct slice txn_bytes(const struct txn *txn);

/* The transaction fails unless the row has this versionstamp. With VERSIONSTAMP_ABSENT, the row
 * must not exist. */
void txn_check(struct txn *txn, struct slice key, uint64_t versionstamp);
void txn_set(struct txn *txn, struct slice key, struct slice value);
/* Stores under the key followed by this transaction's versionstamp: 16 hex digits and a NUL. */
void txn_set_versionstamped(struct txn *txn, struct slice key, struct slice value);
void txn_delete(struct txn *txn, struct slice key);
/* For a row that the caller has just read. Applying this need not look the row up to learn how much
 * garbage it leaves. */
void txn_delete_seen(struct txn *txn, struct slice key, size_t value_len);
/* `operand` comes from counters_encode, and is stored as it is if the key is absent. A sum wraps
 * around, so adding a negated number subtracts. */
void txn_sum(struct txn *txn, struct slice key, struct slice operand);
void txn_max(struct txn *txn, struct slice key, struct slice operand);
/* Adds an entry to a feed: see feed.h. */
void txn_append(struct txn *txn, struct slice feed_key, struct slice value);
/* Stores, as a number, the position of the entry that the transaction has appended last. */
void txn_set_position(struct txn *txn, struct slice key);

/* Adds a reference to an anchored chunk. The transaction fails if `anchor_ts` is below the
 * fence. */
void txn_add_anchored(struct txn *txn, const struct sha256 *sha, uint64_t anchor_ts);
/* Adds a reference without an anchor. The transaction fails unless the chunk has a count record. */
void txn_add_copied(struct txn *txn, const struct sha256 *sha);
void txn_remove_reference(struct txn *txn, const struct sha256 *sha);
/* Deletes the queue entry and the chunk's count record if the count is still zero, the record still
 * names that entry, and no backup's hold covers it. Otherwise the reclaim is counted in
 * `lost_races`, and the rest of the transaction goes on. */
void txn_reclaim(struct txn *txn, const struct queue_entry *entry);
/* Gives the chunk's count record this home, if the record still names the stack `from_stack`, or
 * none for 0. Otherwise the chunk counts as dead in the new home's stack, and the rest of the
 * transaction goes on. That stack's row must be set first. It needs format level 2. */
void txn_place(struct txn *txn, const struct sha256 *sha, uint64_t from_stack,
               const struct chunk_home *home);
/* The fence never falls, and never passes the commit's timestamp. */
void txn_raise_fence(struct txn *txn, uint64_t fence_ts);

/* These numbers are stored. */
enum op_kind {
    OP_CHECK = 0,
    OP_SET = 1,
    OP_SET_VERSIONSTAMPED = 2,
    OP_DELETE = 3,
    OP_SUM = 4,
    OP_UNUSED = 5, /* No release has written it. */
    OP_MAX = 6,
    OP_ADD_ANCHORED = 7,
    OP_ADD_COPIED = 8,
    OP_REMOVE_REFERENCE = 9,
    OP_RECLAIM = 10,
    OP_RAISE_FENCE = 11,
    OP_APPEND = 12,
    OP_SET_POSITION = 13,
    OP_PLACE = 14,
};

struct op {
    enum op_kind kind;
    struct slice key; /* For a chunk, its SHA-256. */
    struct slice value;
    uint64_t number; /* A versionstamp, a timestamp or a stack's id. */
};

void txn_add_op(struct txn *txn, struct op op);
/* Returns false at the end of the transaction, and also on damage, which fails the cursor. */
bool txn_next_op(struct cursor *cursor, struct op *out);
struct sha256 op_sha(const struct op *op);

enum verdict {
    TXN_COMMITTED,
    TXN_CHECK_FAILED,
    TXN_STALE_ANCHOR,
    TXN_CHUNK_GONE,
    TXN_UNDERFLOW,
    TXN_UNREADABLE,
};

struct outcome {
    enum verdict verdict;
    uint64_t commit_ts; /* Set after a refusal too, so that an upload can anchor again. */
    uint64_t versionstamp;
    uint32_t lost_races;
    uint32_t conflict; /* With TXN_CHECK_FAILED, a hash of the key. */
};
