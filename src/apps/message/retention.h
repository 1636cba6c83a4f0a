/* retention.h: removes messages: by raising a channel's floor, and then by deleting their rows.
 * Invariants: Neither limit removes a message that the channel's webhook has not taken yet. */
#pragma once

#include "src/apps/message/channel.h"

/* One transaction, whatever it holds. This node's state must be current. */
MUST_USE bool channel_empty(const struct objects *objects, const struct channel *channel,
                            struct error *err);
/* The channels that are deleted, and still have rows. */
MUST_USE bool retention_count_deleted(struct snapshot *snapshot, size_t live_channels,
                                      uint64_t *out, struct error *err);
/* A page for each channel, deleted ones too. One that fails does not hold up the others. */
MUST_USE bool retention_step(const struct objects *objects, bool *has_more, struct error *err);
