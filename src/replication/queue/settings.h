/* settings.h reads and changes what a bucket replicates: its rules, and the state row that exists
 * as long as the rules do.
 *
 * Invariants: A bucket with rules has versioning enabled, and their remote exists.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/remote/replication_record.h"
#include "keys/records/remote/replication_rules.h"
#include "src/object/bucket.h"

MUST_USE bool replication_read_rules(struct snapshot *snapshot, const struct bucket *bucket,
                                     struct arena *arena, struct replication_rules *out,
                                     struct error *err);

struct replicated_bucket {
    struct bucket bucket;
    struct replication_rules rules;
    struct replication_state state;
};
/* Fails with ERR_NO_REPLICATION if the bucket has no rules. */
MUST_USE bool replication_read(struct snapshot *snapshot, struct slice name, struct arena *arena,
                               struct replicated_bucket *out, struct error *err);

/* Fills in the remote's serial and the destinations' ids, and starts a backfill. */
MUST_USE bool replication_put(const struct objects *objects, const struct bucket *bucket,
                              struct replication_rules *rules, struct error *err);
MUST_USE bool replication_delete(const struct objects *objects, const struct bucket *bucket,
                                 struct error *err);
/* Makes the bucket's failed tasks due at once, and has its destinations probed. */
MUST_USE bool replication_retry(const struct objects *objects, struct slice name,
                                struct error *err);

/* As replication_read, but the transaction commits only if all of it stays unchanged. */
MUST_USE bool replication_require(struct decision *decision, struct slice name,
                                  struct replicated_bucket *out, struct error *err);
void replication_store_state(struct decision *decision, const struct replicated_bucket *source);
