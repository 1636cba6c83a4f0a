/* call.h holds the state of one request to a KV database, and declares the handlers that service.c
 * routes to. A handler runs only after the database has been found and its token checked.
 *
 * Threads: A call belongs to the thread that serves its exchange. */
#pragma once

#include "src/apps/kv/messages.h"
#include "src/apps/kv/service.h"
#include "src/apps/message/channel.h"
#include "src/http/bounded_body.h"

struct kv_call {
    struct exchange *exchange;
    struct arena *arena;
    struct kv_service *service;
    const struct kv_route *route;
    bool is_eventual;
    struct channel database;
    struct bounded_body body;
    struct lease lease; /* For a large result. */
    struct kv_watch *watch;
};

typedef bool kv_handler(struct kv_call *call, struct error *err);

kv_handler kv_handle_metadata;
kv_handler kv_handle_read;
kv_handler kv_handle_write;
kv_handler kv_handle_watch;
/* Accepts a call that has no watch. */
void kv_end_watch(struct kv_call *call);

/* Takes a snapshot of what this node has applied. Fails if the database has been deleted or given
 * another token since the request began. */
MUST_USE bool kv_call_peek(const struct kv_call *call, struct snapshot **out, struct error *err);
/* Sets a 200 reply that holds the message. Always returns true, so that a handler can return it. */
bool kv_call_reply(struct kv_call *call, const ProtobufCMessage *message);
