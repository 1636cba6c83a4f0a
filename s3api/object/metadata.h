/* metadata.h reads from a request the content headers, such as Content-Type, and the x-amz-meta-*
 * headers that are stored with an object. It also sends them back when the object is read.
 *
 * Threads: Only the thread that is serving a request may pass it to these functions. */
#pragma once

#include "s3api/core/request.h"

enum {
    USER_METADATA_BYTES_MAX = 2 * KIB, /* Counts the values, and names without x-amz-meta-. */
    CONTENT_HEADER_BYTES_MAX = 8 * KIB,
};

/* Sets *out to a pair list of the headers. The list may be empty, but is never absent. */
MUST_USE bool metadata_read(const struct request *request, struct slice *out, struct error *err);
/* The same for any headers, such as those of another server's reply. *out is in their arena. */
MUST_USE bool metadata_parse(struct http_request *http, bool is_form, struct slice *out,
                             struct error *err);
/* Adds the stored headers in `list` to the reply, as overridden by the query's response-*
 * parameters. A 304 gets only the headers that caches need. */
MUST_USE bool metadata_reply(struct request *request, struct slice list, bool not_modified,
                             struct error *err);
