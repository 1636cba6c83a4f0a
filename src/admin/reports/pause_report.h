/* pause_report.h: tells the operator that a restored store waits, as this node has applied it. */
#pragma once

#include <jansson.h>

#include "raft/cluster.h"

/* Adds "paused", unless the store is not. */
MUST_USE bool pause_report_add(struct cluster *cluster, json_t *report, struct error *err);
MUST_USE bool pause_report_metrics(struct cluster *cluster, GString *out, struct error *err);
/* Warns in the log if the store is paused. */
void pause_report_log(struct cluster *cluster);
