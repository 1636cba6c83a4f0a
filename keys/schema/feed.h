/* feed.h: a run of entries that transactions append to without conflict: a channel's messages, or
 * the change log. The row at the feed's key is its tail, and the entries follow that key.
 * Invariants: A position is the commit's time in Unix nanoseconds, raised to be above the last one.
 *             So positions are unique, and no entry ever appears before one that was seen. */
#pragma once

#include "keys/schema/value.h"

/* A place in a feed, and the totals of all entries that were ever appended up to there. */
struct feed_mark {
    uint64_t position;
    uint64_t count;
    uint64_t bytes;
};

void feed_mark_put(GString *out, const struct feed_mark *mark);
struct feed_mark feed_mark_take(struct cursor *cursor);
struct slice feed_mark_encode(struct arena *arena, const struct feed_mark *mark);
/* An absent value is the start of the feed. */
MUST_USE bool feed_mark_decode(struct slice value, struct feed_mark *out, struct error *err);

/* The tail after one more entry. */
struct feed_mark feed_extend(struct feed_mark tail, uint64_t commit_ts, struct slice value);
/* The mark after the next entry, which is there already. */
struct feed_mark feed_pass(struct feed_mark mark, uint64_t position, size_t value_len);

struct slice feed_entry_key(struct arena *arena, struct slice feed_key, uint64_t position);
uint64_t feed_entry_position(struct slice entry_key);
uint64_t feed_position_ms(uint64_t position);
