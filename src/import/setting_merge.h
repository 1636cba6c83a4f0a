/* setting_merge.h brings one setting of a bucket, by comparing three values: the source's, Talus's,
 * and the one that the import brought last.
 *
 * Invariants: A setting and its hash in the ledger change in one transaction.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/import/job/run.h"
#include "src/import/source/settings.h"
#include "src/object/bucket.h"

enum merge_outcome {
    MERGE_SETTLED, /* Both are the same, or only Talus has changed it since it came. */
    MERGE_DUE,     /* It has been stored. */
    MERGE_WITHHELD,
    MERGE_ONLY_IN_TALUS,
    MERGE_CONFLICT,
};

struct setting_merge {
    const struct import_run *run;
    const struct import_bucket *bucket;
    enum setting_kind kind;
    const struct source_setting *source;
    bool only_removes; /* A new value is withheld, but the outdated one still goes. */
    enum merge_outcome outcome;
};

MUST_USE bool setting_merge(struct setting_merge *merge, struct error *err);
/* *out is zeroed unless an import has created the bucket. */
MUST_USE bool setting_read_mark(struct snapshot *snapshot, const struct bucket *bucket,
                                struct ledger_bucket *out, struct error *err);
