/* disk_report.h describes what takes the space in a node's data folder, as JSON for `talus admin
 * status`.
 *
 * Threads: Any thread may call it. */
#pragma once

#include "src/admin/reports/report.h"

/* If the disk cannot be measured, the result holds only the reason, as "error". */
json_t *disk_report(const struct node_parts *node);
