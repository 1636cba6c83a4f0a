/* costly_gaps.h compacts the runs of dead rows that listings keep stepping over. It catches what
 * tombstone_ranges.h leaves: deletes that are dense only in a part of their range, those from
 * before a restart, and the old versions of a row that is written often.
 *
 * Invariants: A gap is compacted only once listings have passed GAP_DUE_MIB in it, and such
 * compactions take at most a tenth of the time.
 *
 * Threads: Any thread may note a gap. One thread at a time may compact. */
#pragma once

#include "src/store/store.h"

enum {
    COSTLY_GAPS_MAX = 16,
    GAP_DUE_MIB = 4,
};

struct costly_gap {
    GString *begin; /* NULL in a free slot. */
    GString *end;
    uint64_t passed_mib;
};

/* A zeroed struct is ready for use. */
struct costly_gaps {
    GMutex lock;
    struct costly_gap list[COSTLY_GAPS_MAX];
    size_t next_slot;
    uint64_t rest_until_ms;
};

void costly_gaps_release(struct costly_gaps *gaps);

/* Takes a report of a gap_watcher. Returns whether a gap is due. */
bool costly_gaps_note(struct costly_gaps *gaps, struct slice begin, struct slice end, unsigned mib);

/* Compacts one gap that is due, unless it is too soon after the last. */
void costly_gaps_compact(struct costly_gaps *gaps, struct store *store, const atomic_bool *stop);
