/* orphan_scan.h: finds the chunks on this node's disk that no queue entry will ever name: those of
 * an upload that never committed, and those whose reclaim a crash cut short. Invariants: Its memory
 * is one page, and it remembers nothing between passes. */
#pragma once

#include "gc/pass/collector.h"

MUST_USE bool orphans_scan(struct collector *collector, struct error *err);
