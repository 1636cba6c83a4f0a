/* orphan_scan.h is the pass that finds and unlinks the chunks on this node's disk that no queue
 * entry will ever name: those of an upload that never committed, and those whose reclaim a crash
 * cut short. It also queues again a chunk whose count is zero but which has no queue entry.
 *
 * Invariants: The scan holds one page in memory, and remembers nothing between passes.
 *
 * Threads: Any thread may run the pass. gc.c runs one at a time on a node. */
#pragma once

#include "gc/pass/collector.h"

MUST_USE bool orphan_scan_run(struct collector *collector, struct error *err);
