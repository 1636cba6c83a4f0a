/* scope_cleanup.h: empties the scope of one marker, a page to a transaction, and then deletes it.
 * Invariants: Every page checks the marker, and nothing is added to a scope that has one. So a
 *             cursor skips nothing, and a crash or a rival only makes it start again. */
#pragma once

#include "gc/pass/collector.h"

/* `family` is FAMILY_MARKER or FAMILY_CLEANUP. Does nothing if the marker has changed. */
MUST_USE bool scope_cleanup_run(struct collector *collector, enum family family, struct slice scope,
                                uint64_t marker_versionstamp, bool prunes, struct error *err);
