/* protection_report.h tells how many more failures the store survives, and how much healing is
 * left, as the opening of `talus admin status` and as metrics.
 *
 * Invariants: A report needs no quorum, and asks no other node.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "src/admin/reports/report.h"
#include "src/layout/survival.h"

/* Adds the fields "summary", "protection" and "healing". */
void protection_report_add(const struct node_parts *node, json_t *report);
void protection_report_metrics(const struct node_parts *node, GString *out);
/* Whether the store would keep its data, and go on serving, without any one node. */
bool protection_report_can_lose_node(const struct node_parts *node);
struct survival protection_report_survival(const struct node_parts *node,
                                           bool *has_unreadable_data);
