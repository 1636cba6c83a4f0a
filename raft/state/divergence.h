/* divergence.h: what a replica does with an entry whose outcome rests on a row that makes no sense,
 * though its checksum holds. Bad memory does that to one replica, and a bug to all. Pure.
 * Invariants: The entry is applied only if the others stop at it too. So a replica never refuses a
 *             transaction that its peers commit, and a row that all share stops no cluster. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A member of the Raft group, as it last described itself. */
struct divergence_view {
    uint64_t applied_index;
    uint64_t doubted_index; /* The last entry that it has stopped at. */
    bool is_up;
    bool is_voter;
    bool is_copying;
};

enum divergence_verdict {
    DIVERGENCE_OPEN,   /* Ask again. */
    DIVERGENCE_SHARED, /* Apply the entry. */
    DIVERGENCE_OWN,    /* This replica is damaged. */
};

/* `members` includes this node. */
enum divergence_verdict divergence_judge(uint64_t index, const struct divergence_view *members,
                                         size_t count);
