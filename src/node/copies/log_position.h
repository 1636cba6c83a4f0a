/* log_position.h orders the moments of one node's log, so that of two copies the later is known.
 * Frames are counted rather than entries, since a vote that is forgotten is a loss too.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zeroed, it lies before every frame. */
struct log_position {
    uint64_t era; /* See struct data_folder. */
    uint64_t segment;
    uint64_t frames; /* Of that segment. */
};

static inline bool log_position_is_before(struct log_position a, struct log_position b) {
    if (a.era != b.era)
        return a.era < b.era;
    return a.segment != b.segment ? a.segment < b.segment : a.frames < b.frames;
}
