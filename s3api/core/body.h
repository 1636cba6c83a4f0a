/* body.h: takes a request's body through its checks, into an attempt or an XML document.
 * Invariants: A handler runs only after every signature, length and digest has been checked. */
#pragma once

#include "s3api/core/request.h"

enum {
    DOCUMENT_BYTES_MAX = 8 * MIB
};

/* Checks the length and reads the digests of an upload. The caller then opens the attempt. */
MUST_USE bool body_expect_upload(struct request *request, struct error *err);
MUST_USE bool body_expect_document(struct request *request, struct error *err);
/* For a request whose x-amz-checksum-* headers are not about its body. */
MUST_USE bool body_expect_unsummed_document(struct request *request, struct error *err);

MUST_USE bool body_receive(struct request *request, struct slice bytes, struct error *err);
MUST_USE bool body_end(struct request *request, struct error *err);
MUST_USE bool body_parse(struct request *request, const char *root, const struct xml_node **out,
                         struct error *err);
/* The part of body_end that compares the digests, and sets the fingerprint. */
MUST_USE bool body_check(struct request *request, const struct payload *payload, struct error *err);
