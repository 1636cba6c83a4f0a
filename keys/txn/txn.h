/* txn.h: the transaction, the one way in which replicated state changes.
 * Invariants: It applies whole or not at all. Its checks run first, then its mutations in order,
 *             then its chunk deltas, summed per chunk.
 *             It is built in the form in which the log stores it. */
#pragma once

#include "keys/schema/key.h"
#include "keys/schema/row.h"

/* Zeroed, it is empty. */
struct txn {
    GString *bytes;
    bool writes; /* It holds more than checks. */
};

void txn_release(struct txn *txn);
#define AUTO_TXN AUTO(txn_release) struct txn
struct slice txn_bytes(const struct txn *txn);

void txn_check(struct txn *txn, struct slice key, uint64_t versionstamp);
void txn_set(struct txn *txn, struct slice key, struct slice value);
/* Stores under the key followed by this transaction's versionstamp: 16 hex digits and a NUL. */
void txn_set_versionstamped(struct txn *txn, struct slice key, struct slice value);
void txn_delete(struct txn *txn, struct slice key);
/* The operand is encoded counters, and is stored as it is on an absent key. A sum wraps around,
 * so adding a negated number subtracts. */
void txn_sum(struct txn *txn, struct slice key, struct slice operand);
void txn_max(struct txn *txn, struct slice key, struct slice operand);
/* Adds an entry to a feed: see feed.h. */
void txn_append(struct txn *txn, struct slice feed_key, struct slice value);
/* Stores, as a number, the position of the entry that the transaction has appended last. */
void txn_set_position(struct txn *txn, struct slice key);

/* Refused if the anchor is below the fence. */
void txn_add_anchored(struct txn *txn, const struct sha256 *sha, uint64_t anchor_ts);
/* Refused unless the chunk has a count record. */
void txn_add_copied(struct txn *txn, const struct sha256 *sha);
void txn_remove_reference(struct txn *txn, const struct sha256 *sha);
/* Deletes the entry and its count record if the count is still zero, the record still names that
 * entry, and no backup holds it. If not, it is counted as a lost race and the rest of the
 * transaction goes on. */
void txn_reclaim(struct txn *txn, const struct queue_entry *entry);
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
};

struct op {
    enum op_kind kind;
    struct slice key; /* For a chunk, its SHA-256. */
    struct slice value;
    uint64_t number; /* A versionstamp or a timestamp. */
};

/* False at the end, or with the cursor failed. */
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
    uint64_t commit_ts; /* Also after a refusal, so that an upload can anchor again. */
    uint64_t versionstamp;
    uint32_t lost_races;
    uint32_t conflict; /* With TXN_CHECK_FAILED, a hash of the key. */
};
