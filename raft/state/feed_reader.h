/* feed_reader.h reads a feed's tail and entries from a snapshot of the state. Channels and the
 * consumers of the change log use it. keys/schema/feed.h describes the rows.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/schema/feed.h"
#include "raft/state/rows.h"

/* Reads any row that holds a feed_mark, such as the tail, which is at the feed's own key. */
MUST_USE bool feed_read_mark(struct snapshot *snapshot, struct slice key, struct feed_mark *out,
                             struct error *err);
/* Opens a scan of the entries above `after_position`. */
struct scan *feed_scan(struct snapshot *snapshot, struct arena *arena, struct slice feed_key,
                       uint64_t after_position);
/* Sets *out to the position of the first entry above `after_position`, or to 0 if there is none. */
MUST_USE bool feed_find_next(struct snapshot *snapshot, struct slice feed_key,
                             uint64_t after_position, uint64_t *out, struct error *err);

struct feed_entry {
    struct slice key;
    uint64_t position;
    struct slice value;
};

/* Like scan_next, but decodes the entry. */
bool feed_next(struct scan *scan, struct feed_entry *out);
