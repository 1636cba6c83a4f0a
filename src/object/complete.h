/* complete.h: turns an upload's parts into an object, moving no bytes and no references. */
#pragma once

#include "src/object/head.h"
#include "src/object/upload.h"

struct chosen_part {
    uint64_t number;
    struct slice etag;
    struct checksum checksum; /* Compared unless it is of no kind. */
};

enum checksum_scope {
    CHECKSUM_SCOPE_UNSAID,
    CHECKSUM_SCOPE_FULL,
    CHECKSUM_SCOPE_COMPOSITE,
};

struct completion {
    struct upload_name name;
    struct conditions conditions;
    const struct chosen_part *parts;
    size_t part_count; /* At least 1. */
    /* What the client expects of the whole object. */
    struct checksum checksum;
    enum checksum_scope checksum_scope;
    uint64_t size; /* Or SIZE_UNKNOWN. */

    struct fingerprint result;
};

/* Repeating a completion succeeds for as long as the object that it made is there. */
MUST_USE bool upload_complete(const struct objects *objects, struct completion *completion,
                              struct error *err);
