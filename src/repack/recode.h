/* recode.h writes anew the extents that need another geometry: after a drive is lost or drained and
 * no other can take its shards, when a cheaper one has become possible, and when the parity has
 * changed. The node that repacks a bucket does so for its extents.
 *
 * Invariants: Those that lack protection come first, the least protected before the others, and do
 * not wait for clients. The rows are the only record of progress, so it resumes after a crash.
 *
 * Threads: One thread at a time may run jobs. */
#pragma once

#include "src/repack/job.h"

MUST_USE bool recode_all(struct repack_job *job, struct error *err);
/* Does nothing unless repair has met such an extent, nor while a node joins. Those that only save
 * space get a minute, and then wait for the next call. */
MUST_USE bool recode_if_due(struct repack_job *job, struct error *err);
