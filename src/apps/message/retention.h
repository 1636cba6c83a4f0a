/* retention.h removes messages from channels: those beyond a channel's limit of age or of size, and
 * all those of a channel that was emptied or deleted. Raising the channel's floor hides messages
 * from readers. Their rows are deleted in pages.
 *
 * Invariants: Neither limit removes a message that the channel's webhook has not accepted yet.
 *
 * Threads: Any thread may call these functions. Those that write block until they have
 * committed. */
#pragma once

#include "src/apps/message/channel.h"

/* Raises the floor to the last message. That takes one transaction, however much the channel holds.
 * This node's state must be current. */
MUST_USE bool channel_empty(const struct objects *objects, const struct channel *channel,
                            struct error *err);
/* Counts the channels that are deleted but still have rows. */
MUST_USE bool retention_count_deleted(struct snapshot *snapshot, size_t live_channels,
                                      uint64_t *out, struct error *err);
/* Deletes one page of rows in each channel, deleted channels included. A channel whose rows are
 * corrupt does not hold up the others. */
MUST_USE bool retention_step(const struct objects *objects, bool *has_more, struct error *err);
