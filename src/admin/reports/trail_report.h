/* trail_report.h says how large the audit trail is, how far back it reaches and where it goes.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include <jansson.h>

#include "raft/cluster.h"

MUST_USE bool trail_report_describe(struct snapshot *snapshot, json_t **out, struct error *err);
/* Reads what this node has applied, so it needs no quorum. */
MUST_USE bool trail_report_metrics(struct cluster *cluster, GString *out, struct error *err);
