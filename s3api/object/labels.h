/* labels.h reads an object's labels from a request and writes them to replies. The labels are its
 * storage class and its website redirect location, which Talus stores but does not act on.
 *
 * Invariants: Every object can be read at once, so an object of an archive class is reported as
 * restored.
 *
 * Threads: Only the thread that is serving a request may pass it to these functions. */
#pragma once

#include "keys/records/labels.h"
#include "s3api/core/request.h"

enum {
    REDIRECT_BYTES_MAX = 2 * KIB
};

bool labels_has_storage_class(const char *name);
/* Checks a redirect location, and adds it to a list of headers. */
MUST_USE bool labels_add_redirect(struct slice location, GString *list, struct error *err);
/* Adds the request's labels to a list of headers. */
MUST_USE bool labels_read(const struct request *request, struct slice *headers, struct error *err);
void labels_reply(struct request *request, const struct attributes *attributes);
/* Writes <StorageClass> for a listing, and <RestoreStatus> if the request asks for it. */
void labels_write_listed(const struct request *request, GString *out,
                         const struct attributes *attributes);
