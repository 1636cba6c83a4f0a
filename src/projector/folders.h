/* folders.h: the asynchronous projector that sums up each folder, and the query that reads the
 * sums. Invariants: They cover current versions, as a listing does. An empty folder has no row. */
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
    struct folder_summary summary;
};

struct folder_report {
    struct folder_summary summary;
    struct folder_entry children[FOLDER_PAGE];
    size_t child_count;
    bool has_more_children;
    uint64_t missing_changes; /* On a node that is read-only, and so cannot take them in. */
};

/* It counts every write that was acknowledged before the call. The names are in the arena. */
MUST_USE bool folders_report(const struct objects *objects, const struct folder_query *query,
                             struct arena *arena, struct folder_report *out, struct error *err);
