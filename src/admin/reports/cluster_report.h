/* cluster_report.h describes the cluster as this node sees it, as Prometheus metrics and as the
 * JSON of `talus admin node list`.
 *
 * Invariants: A report needs no quorum. The figures for another node are those that it last sent.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "src/admin/reports/report.h"

void cluster_report_metrics(const struct node_parts *node, GString *out);
json_t *cluster_report_nodes(const struct node_parts *node);
