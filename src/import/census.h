/* census.h counts what the source holds, beside a first pass, so that progress has a whole to be a
 * share of. A pass that is over within moments is spared the second listing.
 *
 * Threads: It counts on a thread of its own. */
#pragma once

#include "src/import/job/run.h"

struct census;

/* `buckets` holds struct source_bucket, and must outlive the census. May return NULL. */
struct census *census_start(struct import_run *run, const GArray *buckets);
/* Accepts NULL. */
void census_end(struct census *census);
