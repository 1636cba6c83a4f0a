/* disk_report.h: the account of a node's disk, as JSON. */
#pragma once

#include "src/admin/reports/report.h"

/* If the account cannot be taken, it holds the reason instead. */
json_t *disk_report(const struct node_parts *node);
