/* call.h: an admitted request to a channel, as its handler sees it. */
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

    /* Of a read. The query moves on as a stream does. */
    struct read_request read;
    struct page page;
    struct spool *reply; /* A long one, while the client reads it. */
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

/* Newque's JSON. It takes `value` over, which is NULL without a further field. Is true. */
bool channel_reply(struct exchange *exchange, unsigned status, const char *message,
                   const char *field, json_t *value);
