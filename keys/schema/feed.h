/* feed.h defines feeds: sequences of rows that transactions append to without conflict. A channel's
 * messages and the change log are feeds. The row at the feed's own key holds its tail, and each
 * entry's key is the feed's key followed by a position.
 *
 * Invariants: A position is the commit's time in Unix nanoseconds, raised if needed to be above the
 * previous position. Positions are therefore unique, and no new entry ever appears before an entry
 * that a reader has seen.
 *
 * Threads: These functions keep no state, so any thread may call them. */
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
/* An absent value decodes as the start of the feed. */
MUST_USE bool feed_mark_decode(struct slice value, struct feed_mark *out, struct error *err);

/* Returns the tail after appending `value`, and so chooses the new entry's position. */
struct feed_mark feed_extend(struct feed_mark tail, uint64_t commit_ts, struct slice value);
/* Returns `mark` advanced over the next existing entry, which is at `position`. */
struct feed_mark feed_mark_advance(struct feed_mark mark, uint64_t position, size_t value_len);

struct slice feed_entry_key(struct arena *arena, struct slice feed_key, uint64_t position);
uint64_t feed_entry_position(struct slice entry_key);
uint64_t feed_position_ms(uint64_t position);
