/* channel_admin.h creates, edits and deletes channels and KV databases, for the admin commands.
 *
 * Invariants: Giving a channel an owner rewrites that user's record, and naming a channel in a
 * bucket's notification rules rewrites the channel's record. A concurrent delete of the user or of
 * the channel therefore conflicts, and sees the new use when it runs again.
 *
 * Threads: Any thread may call these functions. They block until their transaction has
 * committed. */
#pragma once

#include "src/apps/message/channel.h"

/* Fills in the record's generation and creation time. Succeeds too if the channel exists already
 * with the same settings, so that a call can be repeated. */
MUST_USE bool channel_create(const struct objects *objects, struct slice name,
                             struct channel_record record, struct error *err);

/* Changes the record, which was read from the decision's snapshot. It is called again if the
 * transaction conflicts. */
typedef bool channel_edit_fn(struct decision *decision, struct channel_record *record,
                             void *context, struct error *err);
MUST_USE bool channel_edit(const struct objects *objects, struct slice name, channel_edit_fn *edit,
                           void *context, struct error *err);

struct channel_deletion {
    struct slice name;
    bool is_database; /* The delete is refused unless this matches the channel's record. */
    bool force;       /* Without it, the channel must be empty and no bucket's rules may name it. */
};

/* Takes one transaction, however much the channel holds. retention.h deletes its rows later. */
MUST_USE bool channel_delete(const struct objects *objects, struct channel_deletion deletion,
                             struct error *err);
