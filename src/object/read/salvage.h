/* salvage.h walks the buckets and objects of metadata that may be damaged. fsck and export use it.
 *
 * Invariants: A row that cannot be read is reported, and the walk continues after it. Only a
 * visitor can make the walk fail.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/bucket.h"

struct salvage {
    struct snapshot *snapshot;
    void (*report_loss)(const char *what, void *context);
    void *context;
};

typedef bool salvaged_bucket_fn(const struct salvage *salvage, const struct bucket *bucket,
                                struct error *err);
MUST_USE bool salvage_buckets(const struct salvage *salvage, salvaged_bucket_fn *visit,
                              struct error *err);

/* A row that could be read. It is valid only during the visitor's call. */
struct salvaged {
    enum family family;
    struct scope name;
    struct slice object_scope;
    struct row row;
};

typedef bool salvaged_row_fn(const struct salvaged *found, void *context, struct error *err);
/* Visits the bucket's rows in one family, whose scopes must be object scopes or lie within them. */
MUST_USE bool salvage_rows(const struct salvage *salvage, const struct bucket *bucket,
                           enum family family, salvaged_row_fn *visit, struct error *err);
