/* service.h: the channel front end, which speaks Newque's HTTP API.
 * Invariants: Every route of a channel needs its token, unless it is public. The token is judged in
 *             a current state, and before any body is read. */
#pragma once

#include "src/http/exchange.h"
#include "src/object/objects.h"

/* It must outlive its server. */
struct channel_service {
    const struct objects *objects;
    atomic_bool is_open; /* The objects are not touched before. */
};

struct front_end channel_front_end(struct channel_service *service);
