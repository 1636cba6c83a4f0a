/* channel_admin.h: what an operator does to channels.
 * Invariants: Giving a channel an owner writes that user's record, and naming it in a bucket's
 *             rules writes the channel's. So a racing delete of either sees it. */
#pragma once

#include "src/apps/message/channel.h"

/* Sets the record's generation and time. Repeating it succeeds. */
MUST_USE bool channel_create(const struct objects *objects, struct slice name,
                             struct channel_record record, struct error *err);

/* Changes the record, which is as the decision's snapshot has it. It may be run again. */
typedef bool channel_edit_fn(struct channel_record *record, void *context, struct error *err);
MUST_USE bool channel_edit(const struct objects *objects, struct slice name, channel_edit_fn *edit,
                           void *context, struct error *err);

struct channel_deletion {
    struct slice name;
    bool is_database; /* It is refused if the channel is of the other sort. */
    bool force;       /* Without it, the channel must be empty and no bucket may name it. */
};

/* One transaction, whatever it holds. */
MUST_USE bool channel_delete(const struct objects *objects, struct channel_deletion deletion,
                             struct error *err);
