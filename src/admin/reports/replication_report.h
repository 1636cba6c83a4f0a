/* replication_report.h tells the operator how far behind each remote is, and what has failed. It
 * reads what this node has applied, so it needs no quorum.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "src/admin/reports/report.h"

/* Adds the field "replication", with a row for each remote, if any bucket has rules. */
MUST_USE bool replication_report_add(const struct node_parts *node, json_t *report,
                                     struct error *err);
/* Returns a row for each bucket that has rules. */
MUST_USE bool replication_report_buckets(const struct node_parts *node, json_t **out,
                                         struct error *err);
MUST_USE bool replication_report_metrics(const struct node_parts *node, GString *out,
                                         struct error *err);
