/* transfer.h signs one request, and exchanges it for a reply through libcurl. client.c decides
 * what the reply means.
 *
 * Threads: One thread at a time may use a link. */
#pragma once

#include "src/remote/client.h"

/* Succeeds if a whole reply has come, whatever its status. */
MUST_USE bool transfer_run(struct remote_link *link, const struct remote_request *request,
                           struct arena *arena, struct remote_reply *out, struct error *err);

/* Returns the region that the link signs for. */
struct slice transfer_region(const struct remote_link *link);
bool transfer_must_stop(const struct remote_link *link);
