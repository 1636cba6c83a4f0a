/* service.h is the front end for channels, which speaks the HTTP API of the Newque message broker.
 * It routes each request and checks its token. src/apps/message/ stores the messages.
 *
 * Invariants: Every route of a channel needs the channel's token, unless the channel is public. The
 * token is checked against a current snapshot, and before any of the body is read.
 *
 * Threads: The threads of all connections share the service. */
#pragma once

#include "src/http/exchange.h"
#include "src/object/objects.h"

/* The service must outlive the server that runs it. */
struct channel_service {
    const struct objects *objects;
    atomic_bool is_open; /* Until this is set, requests are refused and `objects` is not used. */
};

struct front_end channel_front_end(struct channel_service *service);
