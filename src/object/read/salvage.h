/* salvage.h: the buckets and objects of metadata that may be damaged.
 * Invariants: What cannot be read is reported, and the walk goes on behind it. Only a visitor can
 *             make it fail. */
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

/* It lasts for the visitor's call. */
struct salvaged {
    enum family family;
    struct scope name;
    struct slice object_scope;
    struct row row;
};

typedef bool salvaged_row_fn(const struct salvaged *found, void *context, struct error *err);
/* For a family whose scopes are those of objects, or within them. */
MUST_USE bool salvage_rows(const struct salvage *salvage, const struct bucket *bucket,
                           enum family family, salvaged_row_fn *visit, struct error *err);
