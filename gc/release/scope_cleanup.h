/* scope_cleanup.h deletes the rows in the scope of one marker (an attempt, an upload or a bucket)
 * and removes their chunk references. It commits one page of rows in each transaction, and deletes
 * the marker last.
 *
 * Invariants: Every page checks the marker's versionstamp, and nothing is added to a scope that has
 * such a marker. The scan therefore skips no row, and a crash or a concurrent cleanup only makes it
 * start again.
 *
 * Threads: Any thread may call scope_cleanup_run. */
#pragma once

#include "gc/pass/collector.h"

/* `family` is FAMILY_MARKER or FAMILY_CLEANUP. With `prunes`, it removes only the parts that a
 * completed upload's layout leaves out. Does nothing if the marker has changed. */
MUST_USE bool scope_cleanup_run(struct collector *collector, enum family family, struct slice scope,
                                uint64_t marker_versionstamp, bool prunes, struct error *err);
