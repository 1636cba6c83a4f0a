/* backlog_record.h defines the rows that list the versions which repack has yet to examine. The
 * transaction that publishes a version adds its row.
 *
 * Invariants: A bucket's rows sort by the time of their versions, so newer data is stacked on
 * older. A row is only a hint: its version may be gone, and losing it costs space but no data.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/object_record.h"

/* This row says how far the versions from before format level 2 have been added to the backlog. Its
 * value is `bytes` of the next key to look at, which is empty once all are added, and then a
 * varint that is 1 if it adds every version that has chunks. */
#define BACKFILL_KEY SLICE("!repack|backfill")

enum {
    /* For a smaller object, the rows of a stack would cost about as much as it saves. */
    REPACK_BYTES_MIN = 8 * KIB
};

struct backlog_record {
    uint64_t size;
    uint64_t examined_bytes; /* A large version takes several jobs. */
};

/* Returns whether repack may be able to shrink the version or, with `takes_everything`, whether it
 * has any chunks. */
bool backlog_takes(const struct manifest *manifest, bool takes_everything);
struct slice backlog_key(struct arena *arena, struct slice object_scope,
                         const struct manifest *manifest);

struct backlog_name {
    struct slice bucket_scope;
    uint64_t generation;
    uint64_t modified_ms;
    struct slice upload_scope;
};

/* The slices borrow from the key and from the arena. */
MUST_USE bool backlog_key_parse(struct arena *arena, struct slice key, struct backlog_name *out,
                                struct error *err);
struct slice backlog_encode(struct arena *arena, const struct backlog_record *record);
MUST_USE bool backlog_decode(struct slice value, struct backlog_record *out, struct error *err);
