/* copy_state.h writes and reads the file `state` of a metadata copy: all replicated rows as of one
 * log entry, in the pieces of state_transfer.h, each compressed and checksummed.
 *
 * Invariants: The file is replaced only by a complete one. A few MiB of it are in memory at a time.
 *
 * Threads: One thread at a time may write to a drive. */
#pragma once

#include <stdatomic.h>

#include "raft/state/state_transfer.h"
#include "src/drive/drive_set.h"

/* The caller sets the first fields, and zeroes the rest. */
struct state_writing {
    const struct drive_set *set;
    drive_mask drives; /* One that fails is logged, and taken out of these. */
    const atomic_bool *stop;

    uint64_t index; /* The last entry that the rows include. */
    uint64_t file_bytes;
    uint64_t plain_bytes;
};
/* Fails if the store cannot be read, or *stop is set. The drives then keep their old files. */
MUST_USE bool copy_state_write(struct state_writing *writing, struct store *store,
                               struct error *err);

MUST_USE bool copy_state_read_index(struct drive *drive, uint64_t *index, struct error *err);
/* Verifies and visits every piece. */
MUST_USE bool copy_state_read(struct drive *drive, piece_visitor *visit, void *context,
                              struct error *err);
