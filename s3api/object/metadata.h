/* metadata.h: the content headers and user metadata that are stored with an object. */
#pragma once

#include "s3api/core/request.h"

enum {
    USER_METADATA_BYTES_MAX = 2 * KIB, /* Names without their prefix, and values. */
    CONTENT_HEADER_BYTES_MAX = 8 * KIB,
};

/* Makes a header list, which is never absent. */
MUST_USE bool metadata_read(const struct request *request, struct slice *out, struct error *err);
/* Applies the query's response-* parameters. A 304 has only the headers that caches need. */
MUST_USE bool metadata_reply(struct request *request, struct slice list, bool not_modified,
                             struct error *err);
