/* todo_cluster.h decides what must be done about the nodes and their drives.
 *
 * Invariants: Of a node that is down, only that is said, since all else that is known of it is old.
 *
 * Threads: This function is pure, so any thread may call it. */
#pragma once

#include "src/admin/reports/drive_listing.h"
#include "src/admin/verdict/todo.h"
#include "src/placement/repair/scrub.h"

struct member_view {
    const struct member *member;
    bool is_own;
    struct peer_status peer;
    struct scrub_status scrub;
    struct drive_listing drives;
};

struct cluster_view {
    enum format_level format;
    size_t count;
    const struct member_view *members;
};

void todo_add_cluster(json_t *todo, const struct cluster_view *view);
