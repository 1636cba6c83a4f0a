/* change_record.h defines an entry of the change log, which asynchronous projectors consume, and
 * the offset that records how far a projector has got in that log.
 *
 * Invariants: Decoded slices borrow from the value.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/folder_record.h"
#include "keys/schema/feed.h"
#include "keys/schema/version_id.h"

/* These numbers are stored. */
enum version_fate {
    VERSION_UNTOLD = 0,
    VERSION_WRITTEN = 1, /* Added or amended. */
    VERSION_REMOVED = 2,
};

/* What a listing of one key showed before a commit, and shows after it. */
struct change_record {
    struct slice bucket_scope;
    struct slice key; /* Empty if the whole bucket was deleted. */
    struct listed before;
    struct listed after;
    /* Only a bucket with replication rules tells which version has changed. */
    enum version_fate fate;
    struct version_id place;
};

struct slice change_record_encode(struct arena *arena, const struct change_record *change);
MUST_USE bool change_record_decode(struct slice value, struct change_record *out,
                                   struct error *err);

struct offset {
    struct feed_mark done;
    struct slice bookmark; /* Where to resume a change that takes several commits, or empty. */
};

struct slice offset_encode(struct arena *arena, const struct offset *offset);
/* An absent value decodes as the start of the log. */
MUST_USE bool offset_decode(struct slice value, struct offset *out, struct error *err);
