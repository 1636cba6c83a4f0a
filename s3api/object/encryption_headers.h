/* encryption_headers.h reads the headers of server-side encryption from a request, sets up the
 * request's cipher from them, and writes the matching reply headers.
 *
 * Invariants: On every route, each of these headers is either acted on or refused. No encryption
 * key gets into the text of an error.
 *
 * Threads: Only the thread that is serving a request may pass it to these functions. */
#pragma once

#include "s3api/core/request.h"

/* Refuses the encryption headers that the request's operation does not take. */
MUST_USE bool encryption_refuse_misplaced(const struct request *request, struct error *err);

/* Fills *out with the node's master key, and with the customer's key (SSE-C) if the request has
 * one. */
MUST_USE bool encryption_read_keys(const struct request *request, struct keyring *out,
                                   struct error *err);
/* The same for the source of a copy. */
MUST_USE bool encryption_read_source_keys(const struct request *request, struct keyring *out,
                                          struct error *err);

/* Sets request->cipher for a new object, from the headers or else from the bucket's default. */
MUST_USE bool encryption_choose(struct request *request, struct error *err);
/* Sets request->cipher for reading request->head. */
MUST_USE bool encryption_unlock_object(struct request *request, struct error *err);
/* Sets request->cipher for writing a part of request->upload. */
MUST_USE bool encryption_unlock_upload(struct request *request, struct error *err);

void encryption_reply(struct request *request, enum encryption_kind kind);
/* Wipes request->cipher, and the keys in the request's headers. */
void encryption_wipe(struct request *request);
