/* replica_body.h turns the pieces that another Talus sends into the bytes of request->attempt.
 *
 * Invariants: Every piece is verified against its SHA-256. No chunk is ever looked up by its hash:
 * a copy comes from a version in the request's bucket that the caller may read. Every chunk is
 * written, so the time that it takes says nothing of what else the store holds.
 *
 * Threads: Only the thread that is serving a request may pass it to these functions. */
#pragma once

#include "keys/records/remote/replica_wire.h"
#include "s3api/core/request.h"

/* Sets request->replica_body. The pieces must add up to `size`, or to no more if it is not exact.
 */
void replica_body_expect(struct request *request, uint64_t size, bool is_exact);
/* Accepts NULL. */
void replica_body_free(struct replica_body *body);

MUST_USE bool replica_body_receive(struct request *request, struct slice bytes, struct error *err);
MUST_USE bool replica_body_end(struct request *request, struct error *err);

/* Whether the caller could copy from the base that the piece names. */
bool replica_body_has_base(struct request *request, const struct wire_piece *piece);
