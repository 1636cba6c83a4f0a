/* timeline.h: the last hour of a node's traffic and of collection's backlog, for the console.
 * Threads: Any. */
#pragma once

#include <jansson.h>

#include "raft/cluster.h"
#include "s3api/core/request_metrics.h"

struct timeline;

struct timeline *timeline_start(const struct request_metrics *request_metrics,
                                struct cluster *cluster);
/* Accepts NULL. */
void timeline_stop(struct timeline *timeline);
/* A list of readings, the oldest first. The last is of this moment. */
json_t *timeline_describe(struct timeline *timeline);
