/* quota_report.h writes the metrics of single buckets, and of quotas.
 *
 * Invariants: The number of series does not grow with the buckets or the users. No user is named,
 * since a user's name may be its access key.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "raft/cluster.h"

/* Reads this node's own state, which may lag. */
MUST_USE bool quota_report_metrics(struct cluster *cluster, GString *out, struct error *err);
