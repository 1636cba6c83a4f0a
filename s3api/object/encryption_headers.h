/* encryption_headers.h: the headers of server-side encryption, in requests and in replies.
 * Invariants: Each of them is acted on or refused, on every route.
 *             No key gets into an error's text. */
#pragma once

#include "s3api/core/request.h"

/* Refuses those that the request's operation does not take. */
MUST_USE bool encryption_refuse_misplaced(const struct request *request, struct error *err);

/* The node's master key, and the customer's if the request has one. */
MUST_USE bool encryption_read_keys(const struct request *request, struct keyring *out,
                                   struct error *err);
/* The same for the source of a copy. */
MUST_USE bool encryption_read_source_keys(const struct request *request, struct keyring *out,
                                          struct error *err);

/* Each sets request->cipher: for a new object, by the headers or else the bucket's default; */
MUST_USE bool encryption_choose(struct request *request, struct error *err);
/* for request->head; */
MUST_USE bool encryption_unlock_object(struct request *request, struct error *err);
/* and for a part of request->upload. */
MUST_USE bool encryption_unlock_upload(struct request *request, struct error *err);

void encryption_reply(struct request *request, enum encryption_kind kind);
/* Wipes request->cipher, and the keys in the request's headers. */
void encryption_wipe(struct request *request);
