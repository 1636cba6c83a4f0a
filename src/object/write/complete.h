/* complete.h implements CompleteMultipartUpload. It turns an upload's parts into an object, and
 * moves neither bytes nor references.
 *
 * Threads: This module keeps no state, so any thread may call it. */
#pragma once

#include "src/object/version/update.h"
#include "src/object/write/upload.h"

struct chosen_part {
    uint64_t number;
    struct slice etag;
    /* Compared with the stored part's, unless its kind is CHECKSUM_NONE. */
    struct checksum checksum;
};

enum checksum_scope {
    CHECKSUM_SCOPE_UNSAID,
    CHECKSUM_SCOPE_FULL,
    CHECKSUM_SCOPE_COMPOSITE,
};

struct completion {
    const struct objects *objects;
    struct upload_name name;
    struct conditions conditions;
    const struct chosen_part *parts;
    size_t part_count; /* At least 1. */
    /* What the client expects of the whole object. */
    struct checksum checksum;
    enum checksum_scope checksum_scope;
    uint64_t size;              /* Or SIZE_UNKNOWN. */
    const struct keyring *keys; /* May be NULL. */
    struct cause cause;
    /* NULL unless the version comes from another server. Its parts may then be of any size. */
    struct original *original;

    /* The result. Its checksum is unmasked, and the slices in its attributes are absent. */
    struct manifest manifest;
    enum versioning versioning; /* The bucket's. */
};

/* Repeating a completion succeeds for as long as the object that it made is the current version. */
MUST_USE bool upload_complete(struct completion *completion, struct error *err);
