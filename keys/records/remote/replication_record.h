/* replication_record.h defines a bucket's rows in FAMILY_REPLICATION. After the bucket's scope, one
 * byte of each key gives the kind of row.
 *
 * Invariants: Decoded slices borrow from the value. The tasks of a key sort from its oldest version
 * to its newest.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/schema/key.h"
#include "src/base/error.h"

/* These numbers are stored. */
enum replication_row {
    REPLICATION_STATE = 0,     /* One row, while the bucket has rules. */
    REPLICATION_ALLOWANCE = 1, /* By a remote's serial, then a destination: root allows it. */
    REPLICATION_TASK = 2,      /* By key, then place: a version that may have to be sent. */
    REPLICATION_HINT = 3,      /* By feature, then place: the key of a version that has it. */
};

/* Returns the start of the keys of that kind, which is all of the state's key. */
struct slice replication_key(struct arena *arena, struct slice bucket_scope,
                             enum replication_row kind);
struct slice allowance_key(struct arena *arena, struct slice bucket_scope, uint64_t remote_serial,
                           struct slice destination);
struct slice task_prefix(struct arena *arena, struct slice bucket_scope, struct slice key);
struct slice task_key(struct arena *arena, struct slice bucket_scope, struct slice key,
                      struct version_id place);
struct slice hint_prefix(struct arena *arena, struct slice bucket_scope, uint64_t feature);
struct slice hint_key(struct arena *arena, struct slice bucket_scope, uint64_t feature,
                      struct version_id place);

struct replication_name {
    struct slice bucket;
    struct slice bucket_scope;
    enum replication_row kind;
    uint64_t number;         /* An allowance's serial, or a hint's feature. */
    struct slice name;       /* An allowance's destination, or a task's key. */
    struct version_id place; /* Of a task or a hint. */
};
/* The slices borrow from the key or from the arena. */
MUST_USE bool replication_key_parse(struct arena *arena, struct slice key,
                                    struct replication_name *out, struct error *err);

struct replication_state {
    uint64_t remote_serial;
    uint64_t retry_ms; /* A task that has failed before this time is due at once. */
    /* The backfill looks for versions that are older than the rules. It goes on after this one. */
    bool is_backfilling;
    struct slice backfill_key;
    struct version_id backfill_place;
    struct slice trouble;    /* Why a destination takes nothing, or empty. */
    struct slice identities; /* Pair list of destinations that are Talus buckets, and which ones. */
};
struct slice replication_state_encode(struct arena *arena, const struct replication_state *state);
MUST_USE bool replication_state_decode(struct slice value, struct replication_state *out,
                                       struct error *err);

struct task_record {
    uint64_t queued_ms;
    uint64_t failures; /* In a row. The next three fields describe the last. */
    uint64_t failed_ms;
    bool is_refused; /* The failure is not of a kind that passes by itself. */
    struct slice reason;
    struct slice uploads; /* Pair list of destinations, and the upload that is open at each. */
};
struct slice task_record_encode(struct arena *arena, const struct task_record *task);
MUST_USE bool task_record_decode(struct slice value, struct task_record *out, struct error *err);

struct slice hint_encode(struct arena *arena, struct slice key);
MUST_USE bool hint_decode(struct slice value, struct slice *key, struct error *err);

/* Decodes any row of the family, for fsck. */
MUST_USE bool replication_row_check(struct slice key, struct slice value, struct error *err);
