/* backup_hold.h takes, renews and releases the hold that keeps collection from the chunks of a
 * running backup. The node's answer also says which store it is, for the backup's origin.
 *
 * Threads: The hold is renewed by a thread and a connection of its own, since those of the backup
 * are busy for a long time. That thread points to the struct, which must therefore not move. */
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

/* Sets the lineage of *store, and its cluster id, folders and source if the node reports them. Call
 * backup_hold_end afterwards, even if this fails. */
MUST_USE bool backup_hold_take(struct backup_hold *hold, struct origin *store, struct error *err);
void backup_hold_end(struct backup_hold *hold);
