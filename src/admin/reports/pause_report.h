/* pause_report.h tells the operator that a restored store is paused: its lifecycle rules, webhooks
 * and expiry wait for `talus admin resume`. It reads what this node has applied, so it needs no
 * quorum.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include <jansson.h>

#include "raft/cluster.h"

/* Adds the field "paused" if the store is paused. */
MUST_USE bool pause_report_add(struct cluster *cluster, json_t *report, struct error *err);
MUST_USE bool pause_report_metrics(struct cluster *cluster, GString *out, struct error *err);
/* Warns in the log if the store is paused. */
void pause_report_log(struct cluster *cluster);
