/* folders.h keeps a summary of each folder of a bucket, for `du`. It has the asynchronous projector
 * that updates the summaries, and the query that reads them.
 *
 * Invariants: The summaries cover current versions only, as a listing does. An empty folder has no
 * row.
 *
 * Threads: Any thread may call these functions. A report may block while the projector catches
 * up. */
#pragma once

#include "src/object/objects.h"
#include "src/projector/projection.h"

MUST_USE bool folders_take_change(struct projection *projection, const struct change_record *change,
                                  struct error *err);

enum {
    FOLDER_PAGE = 200
};

struct folder_query {
    struct slice bucket;
    struct slice path;
    struct slice first_child; /* The page of children starts at this name, which may be absent. */
};

struct folder_entry {
    struct slice name;
    struct folder_summary summary; /* Its digest covers every object, if `has_digest`. */
    bool has_digest;
};

struct folder_report {
    struct folder_entry total;
    struct folder_entry children[FOLDER_PAGE];
    size_t child_count;
    bool has_more_children;
    /* The changes that a read-only node could not apply to the summaries. */
    uint64_t missing_changes;
};

/* The report includes every write that was acknowledged before the call, except for
 * `missing_changes`. The names are in the arena. */
MUST_USE bool folders_report(const struct objects *objects, const struct folder_query *query,
                             struct arena *arena, struct folder_report *out, struct error *err);
