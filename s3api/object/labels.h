/* labels.h: storage classes and redirect locations in requests and replies.
 * Invariants: Every object can be read at once, so one of an archive class shows as restored. */
#pragma once

#include "keys/records/labels.h"
#include "s3api/core/request.h"

enum {
    REDIRECT_BYTES_MAX = 2 * KIB
};

/* Adds the request's labels to a list of headers. */
MUST_USE bool labels_read(const struct request *request, struct slice *headers, struct error *err);
void labels_reply(struct request *request, const struct attributes *attributes);
/* <StorageClass>, and <RestoreStatus> if the listing's request asks for it. */
void labels_write_listed(const struct request *request, GString *out,
                         const struct attributes *attributes);
