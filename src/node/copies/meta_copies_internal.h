/* meta_copies_internal.h declares what meta_copies.c shares with meta_copies_build.c and
 * meta_copies_verify.c.
 *
 * Threads: The caller of each function holds the lock. */
#pragma once

#include "src/node/copies/log_relay.h"
#include "src/node/copies/meta_copies.h"

struct copy_slot {
    uint64_t state_index;
    uint64_t returns;     /* The drive's, when it was last looked at. */
    uint64_t retry_at_ms; /* After a failure. */
    bool is_clean;        /* The drive is known to have no copy. */
};

struct meta_copies {
    struct log_relay relay;
    struct cluster *cluster;
    struct scrub *scrub;
    uint64_t data_device;
    struct worker *keeper;
    struct worker *reporter;
    atomic_bool is_stopping;
    _Atomic drive_mask complete; /* Current, unless the relay has dropped them. */
    uint64_t witness_due_ms;     /* Only the reporter uses this. */

    GMutex lock; /* Held through all work on the copies but the relay's. Guards the rest. */
    struct copy_slot slots[DRIVE_SLOTS];
    bool is_wanted;
    uint64_t state_file_bytes;
    uint64_t state_plain_bytes;
    uint64_t log_bytes_at_start; /* Of resumed copies, until their first renewal. */
    uint64_t written_bytes_at_renewal;
    uint64_t renew_at_ms; /* After a failure. */
    drive_mask unverified;
    uint64_t scrub_ended_ms;
};

enum {
    COPY_RETRY_MS = 5 * SECOND_MS
};

static inline drive_mask meta_copies_current(const struct meta_copies *copies) {
    return copies->complete & copies->relay.copies &
           drive_set_select(copies->relay.set, drive_is_sound);
}

/* Returns whether the drive's copy needs only the log's last frames. The log must be at rest. */
bool meta_copies_can_resume(struct meta_copies *copies, struct drive *drive);
/* Makes current copies on these drives. Those that fail rest until their retry_at_ms. */
void meta_copies_build(struct meta_copies *copies, drive_mask drives, drive_mask resumable);
/* Gives each current copy a new state, or drops it. */
MUST_USE bool meta_copies_renew(struct meta_copies *copies, struct error *err);
/* Drops a copy that is damaged. It gives way if another one fails meanwhile. */
void meta_copies_verify_if_due(struct meta_copies *copies);
