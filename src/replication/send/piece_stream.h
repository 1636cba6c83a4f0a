/* piece_stream.h sends a range of a version to Talus as pieces: a copy for each chunk that a base
 * has, and the compressed bytes of any other.
 *
 * Invariants: It holds about one chunk at a time, and reads no plain chunk that a base has.
 *
 * Threads: It runs on the delivery's thread. */
#pragma once

#include "src/replication/send/bases.h"

/* Sends `post`, with the pieces as its body. */
MUST_USE bool piece_stream_send(const struct delivery *delivery, struct byte_range range,
                                struct outgoing *post, struct error *err);

/* Appends the piece that names a base. */
void piece_stream_put_base(GString *out, const struct base *base);
