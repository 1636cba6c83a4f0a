/* buckets.h creates a source's bucket in Talus, or decides whether an existing one may take its
 * objects, and brings its settings.
 *
 * Invariants: A setting is changed only in a bucket that an import from this source has created,
 * and only while it is as the import left it. Any other difference is reported.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/import/job/run.h"
#include "src/import/source/settings.h"

/* Brings all settings but the lifecycle rules and the quota. Returns false, with a note, if no
 * object may come. */
bool buckets_admit(struct import_link *link, const struct source_bucket *source,
                   struct import_bucket *out, struct findings *findings);
/* Call it after the bucket's objects. With a reason to wait, it only reports the rules. */
void buckets_bring_lifecycle(struct import_link *link, const struct import_bucket *bucket,
                             enum note_kind kind, const char *reason_to_wait,
                             struct findings *findings);
/* The same for MinIO's quota. */
void buckets_bring_quota(struct import_link *link, const struct import_bucket *bucket,
                         enum note_kind kind, const char *reason_to_wait,
                         struct findings *findings);
/* Notes each imported bucket that is not among `listed`, a sorted array of struct source_bucket. */
void buckets_note_unlisted(const struct import_run *run, GArray *listed, struct findings *findings);
int buckets_compare(const void *a, const void *b);
