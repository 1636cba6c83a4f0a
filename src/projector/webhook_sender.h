/* webhook_sender.h runs a thread that delivers one channel's messages to its webhook, for as long
 * as this node is the leader.
 *
 * Invariants: A message is posted only once every earlier message has been accepted, or given up
 * because its own retry schedule ran out. Progress commits after the posts, so after a crash some
 * messages are posted again.
 *
 * Threads: One thread at a time starts, queries and frees the senders. */
#pragma once

#include "src/apps/message/channel.h"
#include "src/base/metrics.h"

struct webhook_sender;

struct webhook_sender_counters {
    counter_t deliveries;
    counter_t failures;
};

struct webhook_sender *webhook_sender_start(const struct objects *objects,
                                            const struct channel *channel,
                                            struct webhook_sender_counters *counters);
bool webhook_sender_serves(const struct webhook_sender *sender, const struct channel *channel);
/* A sender ends by itself once the webhook is removed or this node is no longer the leader. */
bool webhook_sender_has_ended(const struct webhook_sender *sender);
void webhook_sender_interrupt(struct webhook_sender *sender);
/* Interrupts the sender, and waits for its thread. */
void webhook_sender_free(struct webhook_sender *sender);
