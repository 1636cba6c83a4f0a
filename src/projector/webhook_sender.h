/* webhook_sender.h: a thread that delivers one channel's messages to its webhook, while this node
 * leads. Invariants: A message is posted only once all before it were taken, or given up as their
 * own schedule says. How far it has got commits afterwards, so after a crash some are posted again.
 * Threads:    One thread starts, asks and frees them. */
#pragma once

#include "src/apps/message/channel.h"
#include "src/base/metrics.h"

struct courier;

struct courier_counters {
    counter_t deliveries;
    counter_t failures;
};

struct courier *courier_start(const struct objects *objects, const struct channel *channel,
                              struct courier_counters *counters);
bool courier_serves(const struct courier *courier, const struct channel *channel);
/* It ends by itself once the webhook is gone or this node no longer leads. */
bool courier_has_ended(const struct courier *courier);
void courier_interrupt(struct courier *courier);
/* Interrupts it, and waits. */
void courier_free(struct courier *courier);
