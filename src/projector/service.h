/* service.h: the leader's threads that follow the logs: asynchronous projectors, the retention of
 * channels, expiry in databases, and webhooks; and what every node reports of them.
 * Threads: Any. */
#pragma once

#include "src/object/objects.h"

struct projectors;

struct projectors *projectors_new(const struct objects *objects);
void projectors_start(struct projectors *projectors);
/* Makes running work end after its next commit. Accepts NULL, as the next does. */
void projectors_interrupt(struct projectors *projectors);
void projectors_free(struct projectors *projectors);

MUST_USE bool projectors_write_metrics(struct projectors *projectors, GString *out,
                                       struct error *err);
