/* cluster_report.h: the cluster as one node sees it, as Prometheus metrics and as JSON.
 * Invariants: It needs no quorum. What it says of another node is what that one last said. */
#pragma once

#include "src/admin/reports/report.h"

void cluster_report_metrics(const struct node_parts *node, GString *out);
json_t *cluster_report_nodes(const struct node_parts *node);
