/* repack_report.h describes repack, as JSON and as metrics: what waits for it, what it has done,
 * and what it and deduplication save.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "src/admin/reports/report.h"

/* This node's part of `talus admin status`. */
MUST_USE bool repack_report_node(const struct node_parts *node, json_t **out, struct error *err);
/* Asks every member, and with `begins_run` orders a run on each. */
MUST_USE bool repack_report_cluster(const struct node_parts *node, bool begins_run, json_t **out,
                                    struct error *err);
MUST_USE bool repack_report_metrics(const struct node_parts *node, const struct usage *usage,
                                    GString *out, struct error *err);
