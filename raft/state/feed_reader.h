/* feed_reader.h: reads a feed's tail and entries from a snapshot of the state. */
#pragma once

#include "keys/schema/feed.h"
#include "raft/state/rows.h"

/* Of any row that holds a mark, such as the tail at the feed's own key. */
MUST_USE bool feed_read_mark(struct snapshot *snapshot, struct slice key, struct feed_mark *out,
                             struct error *err);
/* Covers the entries above a position. */
struct scan *feed_scan(struct snapshot *snapshot, struct arena *arena, struct slice feed_key,
                       uint64_t after_position);

struct feed_entry {
    struct slice key;
    uint64_t position;
    struct slice value;
};

/* As scan_next. */
bool feed_next(struct scan *scan, struct feed_entry *out);
