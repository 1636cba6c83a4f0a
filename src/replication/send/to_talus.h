/* to_talus.h sends a version to another Talus, which keeps its id, time, ETag, parts and checksum.
 *
 * Invariants: Every call that stores something is a POST that no other server has a meaning for,
 * and names the bucket that the probe has found. Sending a version twice stores it once.
 *
 * Threads: It runs on the delivery's thread. */
#pragma once

#include "src/replication/send/delivery.h"

/* Sets delivery->receipt to what the copy is known to have. */
MUST_USE bool to_talus_send(struct delivery *delivery, struct error *err);

void to_talus_add_identity(const struct delivery *delivery, struct outgoing *post);
