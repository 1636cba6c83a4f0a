/* releaser.h is the pass that processes the markers which deletes, aborts and crashed uploads leave
 * behind. It clears the scope of each marker through scope_cleanup.h.
 *
 * Invariants: The marker of an abandoned attempt is changed from staging to releasing before any of
 * its rows is deleted. If the writer is still alive, that makes its next batch fail.
 *
 * Threads: Any thread may run the pass. gc.c runs one at a time on a node. */
#pragma once

#include "gc/pass/collector.h"

/* A marker that fails stays for the next pass, and the remaining markers are still processed. */
MUST_USE bool releaser_run(struct collector *collector, struct error *err);
