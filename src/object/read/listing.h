/* listing.h lists one page of a bucket's objects or open uploads, in the byte order of their keys.
 *
 * Invariants: A page comes from one snapshot. A common prefix costs one seek, however many keys it
 * covers.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/bucket.h"

struct list_query {
    enum family family; /* FAMILY_MANIFEST or FAMILY_UPLOAD. */
    struct slice prefix;
    struct slice delimiter;
    struct slice after;                   /* Only keys and common prefixes above this. */
    const struct upload_id *after_upload; /* If set, also the later uploads of `after`. */
    size_t limit;
};

/* The callbacks' arguments are valid only during the call. */
struct list_visitor {
    bool (*entry)(void *context, const struct scope *name, struct slice value, struct error *err);
    void (*common_prefix)(void *context, struct slice prefix);
    void *context;
};

struct list_page {
    size_t count;
    bool truncated;
    struct slice last; /* The last key or common prefix. */
    bool last_is_prefix;
    struct upload_id last_upload;
};

MUST_USE bool listing_run(struct snapshot *snapshot, const struct bucket *bucket,
                          const struct list_query *query, struct list_visitor visitor,
                          struct arena *arena, struct list_page *out, struct error *err);

/* The helpers below are shared with the listing of versions. `base` is the prefix of all of the
 * bucket's keys in one family. */

/* Returns the key up to and including its first delimiter after the prefix, or an absent slice if
 * there is no such delimiter. */
struct slice listing_common_prefix(const struct list_query *query, struct slice key);
struct slice listing_first_key(const struct list_query *query, struct slice base,
                               struct arena *arena);
struct slice listing_past_prefix(struct arena *arena, struct slice base, struct slice prefix);
