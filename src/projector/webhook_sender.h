/* webhook_sender.h: a thread that delivers one channel's messages to its webhook, while this node
 * leads. Invariants: A message is posted only once all before it were taken, or given up as their
 * own schedule says. How far it has got commits afterwards, so after a crash some are posted again.
 * Threads:    One thread starts, asks and frees them. */
#pragma once

#include "src/apps/message/channel.h"
#include "src/base/metrics.h"

struct sender;

struct webhook_sender_counters {
    counter_t deliveries;
    counter_t failures;
};

struct sender *webhook_sender_start(const struct objects *objects, const struct channel *channel,
                                    struct webhook_sender_counters *counters);
bool webhook_sender_serves(const struct sender *sender, const struct channel *channel);
/* It ends by itself once the webhook is gone or this node no longer leads. */
bool webhook_sender_has_ended(const struct sender *sender);
void webhook_sender_interrupt(struct sender *sender);
/* Interrupts it, and waits. */
void webhook_sender_free(struct sender *sender);
