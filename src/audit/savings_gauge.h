/* savings_gauge.h keeps the savings of chunk_usage.h at hand for the metrics. Measuring them reads
 * every reference, which a scrape can wait for only in a small store.
 *
 * Invariants: In a larger store a scrape gets the last measurement, and asks for the next.
 * Measuring then takes at most a hundredth of the time.
 *
 * Threads: Any thread may read the gauge. It has a thread of its own. */
#pragma once

#include "src/audit/chunk_usage.h"
#include "src/object/bucket.h"

struct savings_gauge;

struct savings_gauge *savings_gauge_start(const struct replicas *replicas);
/* Accepts NULL. */
void savings_gauge_stop(struct savings_gauge *gauge);
/* `usage` is that of all buckets. */
struct savings savings_gauge_read(struct savings_gauge *gauge, const struct usage *usage);
