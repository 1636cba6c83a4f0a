/* service.h runs the background threads that work only on the leader. They run the asynchronous
 * projectors, apply the retention limits of channels, expire the entries of KV databases, send
 * and trim the audit trail, and start the webhook senders. Every node reports their metrics.
 *
 * Threads: One thread starts, interrupts and frees the service. Any thread may write the
 * metrics. */
#pragma once

#include "src/object/objects.h"

struct projectors;

struct projectors *projectors_new(const struct objects *objects);
void projectors_start(struct projectors *projectors);
/* Makes running work end after its next commit. This and projectors_free accept NULL. */
void projectors_interrupt(struct projectors *projectors);
void projectors_free(struct projectors *projectors);

MUST_USE bool projectors_write_metrics(struct projectors *projectors, GString *out,
                                       struct error *err);
