/* checkup.h examines a running node, and gives its status the fields "verdict" and "todo".
 *
 * Invariants: That a majority answers is proven as for a read, and never taken from the node's
 * role, which may be a moment old. Without a majority, a checkup still ends within seconds.
 *
 * Threads: Any thread may call these functions. They may wait for other nodes. */
#pragma once

#include "src/admin/reports/report.h"
#include "src/admin/verdict/verdict.h"

/* Call this before the status is read: while it waits, the node learns which others are down.
 * `node` is NULL while the node is not open. */
struct verdict_view checkup_begin(const struct node_parts *node, enum node_phase phase);

/* Adds the two fields. `node` is NULL if `status` is the short form
 * that a node gives while its stores cannot be read. */
void checkup_finish(const struct node_parts *node, struct verdict_view view, json_t *status);
