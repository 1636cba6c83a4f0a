/* drive_report.h describes drives, as the JSON of `talus admin drive list` and of the status, and
 * as metrics.
 *
 * Invariants: A report needs no quorum. The metrics are of this node's drives alone, and ask no
 * other node.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "src/admin/reports/report.h"

json_t *drive_report_list(const struct node_parts *node);
/* Adds the fields "warnings" and "drives_not_in_order". */
void drive_report_add_troubles(const struct node_parts *node, json_t *report);
/* Adds the size and the free space of this node's drives in service. */
void drive_report_add_room(const struct node_parts *node, json_t *report);
void drive_report_metrics(const struct node_parts *node, GString *out);
