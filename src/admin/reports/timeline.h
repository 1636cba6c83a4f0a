/* timeline.h samples a node's request totals and the depth of the collection queue, and keeps the
 * last hour of them for the console's charts.
 *
 * Threads: A worker takes the samples. Any thread may call timeline_describe. */
#pragma once

#include <jansson.h>

#include "raft/cluster.h"
#include "s3api/core/request_metrics.h"

struct timeline;

struct timeline *timeline_start(const struct request_metrics *request_metrics,
                                struct cluster *cluster);
/* Accepts NULL. */
void timeline_stop(struct timeline *timeline);
/* Returns the readings, the oldest first. The last is taken by this call. */
json_t *timeline_describe(struct timeline *timeline);
