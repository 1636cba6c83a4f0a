/* call.h holds the state of one request to a channel, and declares the handlers that service.c
 * routes to. A handler runs only after the channel has been found and its token checked.
 *
 * Threads: A call belongs to the thread that serves its exchange. */
#pragma once

#include <jansson.h>

#include "src/apps/channel/parse.h"
#include "src/http/bounded_body.h"
#include "src/http/exchange.h"

struct channel_call {
    struct exchange *exchange;
    const struct objects *objects;
    const struct channel_route *route;
    struct channel channel;
    struct bounded_body body;

    /* The rest is for reads. A streamed read advances the query after each page. */
    struct read_request read;
    struct page page;
    struct spool *reply; /* Holds a long reply while the client reads it. */
    GString *unsent;
    size_t unsent_start;
};

typedef bool channel_handler(struct channel_call *call, struct error *err);

/* write.c */
channel_handler channel_begin_write;
channel_handler channel_handle_write;
/* read.c */
channel_handler channel_begin_read;
channel_handler channel_handle_read;

/* Sets a reply in Newque's JSON format. `message` is an error text, or NULL. Unless `value` is
 * NULL, the function takes ownership of it and adds it under the name `field`. Always returns true,
 * so that a handler can return it. */
bool channel_reply(struct exchange *exchange, unsigned status, const char *message,
                   const char *field, json_t *value);
