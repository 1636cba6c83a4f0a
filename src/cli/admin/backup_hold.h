/* backup_hold.h: keeps a backup's hold on collection, and learns from the node which store it is.
 * Threads:    It renews the hold from a thread and a connection of its own, since the backup's are
 *             busy for long. It must not move. */
#pragma once

#include "src/backup/origin.h"
#include "src/cli/admin/admin_client.h"

/* The caller sets link.target, and zeroes the rest. */
struct backup_hold {
    struct admin_link link;
    json_t *body;
    struct worker *renewer;
    bool is_read_only;
};

/* Sets the lineage of *store, and its cluster id, folders and source if the node tells them. After
 * a failure too, end with backup_hold_end. */
MUST_USE bool backup_hold_take(struct backup_hold *hold, struct origin *store, struct error *err);
void backup_hold_end(struct backup_hold *hold);
