/* divergence.h decides what a replica does with an entry whose outcome is in doubt. That is an
 * outcome which depends on a row that makes no sense although its checksum is good, such as a count
 * that would fall below zero. Bad memory causes such a row on one replica, and a bug causes it on
 * all.
 *
 * Invariants: The entry is applied only if the other replicas stop at it too. So a replica never
 * refuses a transaction that its peers commit, and a bad row that all replicas share does not stop
 * the cluster.
 *
 * Threads: This function keeps no state and does no I/O, so any thread may call it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A member of the Raft group, as it last described itself. */
struct divergence_view {
    uint64_t applied_index;
    uint64_t doubted_index; /* The last entry whose outcome it found to be in doubt. */
    bool is_up;
    bool is_voter;
    bool is_copying;
};

enum divergence_verdict {
    DIVERGENCE_OPEN,   /* It is too early to tell: ask again. */
    DIVERGENCE_SHARED, /* The other replicas have the same doubt: apply the entry. */
    DIVERGENCE_OWN,    /* A peer applied the entry without doubt, so this replica is damaged. */
};

/* `members` includes this node. */
enum divergence_verdict divergence_judge(uint64_t index, const struct divergence_view *members,
                                         size_t count);
