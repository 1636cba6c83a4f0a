/* body.h receives the body of a request and verifies it. The body of an upload goes into
 * request->attempt, and an XML or JSON document is collected in request->document.
 *
 * Invariants: A handler runs only after every signature, length and digest has been checked.
 *
 * Threads: Only the thread that is serving a request may pass it to these functions. */
#pragma once

#include "s3api/core/request.h"

enum {
    DOCUMENT_BYTES_MAX = 8 * MIB
};

/* Checks the declared length of an upload and reads its expected digests from the headers. The
 * caller then opens request->attempt. */
MUST_USE bool body_expect_upload(struct request *request, struct error *err);
MUST_USE bool body_expect_document(struct request *request, struct error *err);
/* As body_expect_document, for CompleteMultipartUpload, whose x-amz-checksum-* headers describe the
 * object and not the body. */
MUST_USE bool body_expect_unsummed_document(struct request *request, struct error *err);

MUST_USE bool body_receive(struct request *request, struct slice bytes, struct error *err);
MUST_USE bool body_end(struct request *request, struct error *err);
MUST_USE bool body_parse(struct request *request, const char *root, const struct xml_node **out,
                         struct error *err);
/* The part of body_end that compares the digests and sets request->fingerprint. A form upload calls
 * it directly. */
MUST_USE bool body_check(struct request *request, const struct payload *payload, struct error *err);
