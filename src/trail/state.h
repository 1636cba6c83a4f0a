/* state.h reads how much the audit trail holds and may hold. src/object/audited.h writes the
 * entries.
 *
 * Invariants: A part holds exactly the entries above its floor, up to its tail.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/trail/trail_record.h"
#include "raft/state/feed_reader.h"
#include "raft/transact.h"

struct trail_marks {
    struct feed_mark floor;
    struct feed_mark sent; /* The tail, if there is no channel to send to. */
    struct feed_mark tail;
};

struct trail_state {
    struct trail_settings settings;
    bool has_channel; /* False too if the channel of the settings has been deleted. */
    struct trail_marks parts[TRAIL_PARTS];
};

MUST_USE bool trail_state_read(struct snapshot *snapshot, struct arena *arena,
                               struct trail_state *out, struct error *err);
/* Like trail_state_read, and the transaction commits only if the settings have not changed. */
MUST_USE bool trail_state_require(struct decision *decision, struct trail_state *out,
                                  struct error *err);

/* Counts the rows' keys too. */
uint64_t trail_part_bytes(const struct trail_marks *marks);
uint64_t trail_part_max_bytes(const struct trail_settings *settings, enum trail_part part);
uint64_t trail_count_unsent(const struct trail_state *state);
/* *position is 0 if the part is empty. */
MUST_USE bool trail_find_oldest(struct snapshot *snapshot, const struct trail_state *state,
                                enum trail_part part, uint64_t *position, struct error *err);
