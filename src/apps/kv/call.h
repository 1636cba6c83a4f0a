/* call.h: an admitted request to a database, as its handler sees it. */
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

/* What this node has applied. It fails if the database is gone, or has another token by now. */
MUST_USE bool kv_call_peek(const struct kv_call *call, struct snapshot **out, struct error *err);
/* Is true. */
bool kv_call_reply(struct kv_call *call, const ProtobufCMessage *message);
