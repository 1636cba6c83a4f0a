/* reference_walk.h visits every reference to a chunk in a snapshot, and says what keeps each
 * reference alive. fsck and the reports on disk usage and damage use it.
 *
 * Invariants: A walk reads each family once, in order, and keeps only the versions of one key in
 * memory.
 *
 * Threads: A walk shares no state, so any thread may run one. */
#pragma once

#include "keys/records/reference_record.h"
#include "keys/schema/key.h"
#include "src/store/store.h"

/* What keeps a reference alive, from the strongest claim to the weakest. */
enum holder {
    HELD_BY_CURRENT,
    HELD_BY_OLD_VERSION,
    HELD_BY_OPEN_UPLOAD,
    HELD_BY_STAGING,  /* An attempt that runs, or that a crash has cut short. */
    HELD_FOR_RELEASE, /* The data is deleted, and waits for the releaser. */
    HELD_BY_NOTHING,  /* Only damage leaves such a row. */
    HOLDERS
};

/* One chunkref row. It is valid only during the visitor's call. */
struct chunk_reference {
    struct scope name;
    struct slice upload_scope;
    enum holder holder;
    struct version_id version; /* Set for HELD_BY_CURRENT and HELD_BY_OLD_VERSION. */
    bool is_unreadable;        /* The run is then empty. */
    struct run run;
};

typedef bool reference_visitor(const struct chunk_reference *reference, void *context,
                               struct error *err);

/* Visits the rows in order of bucket, key and upload. */
MUST_USE bool reference_walk(struct snapshot *snapshot, reference_visitor *visit, void *context,
                             struct error *err);
