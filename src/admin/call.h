/* call.h holds an admin request that has passed its access checks, and the helpers with which its
 * handler reads the body, logs the command and replies.
 *
 * Threads: A call belongs to the thread that serves its request. */
#pragma once

#include "src/admin/service.h"

enum {
    ADMIN_BODY_BYTES_MAX = 4 * KIB,
    ADMIN_LONG_BODY_BYTES_MAX = 128 * KIB, /* For a route whose body holds a policy. */
};

/* What the admin front end keeps for one request, in exchange->state. */
struct admin_state {
    size_t body_len;
    size_t body_max;
    char *body;
    struct state_writer *writer; /* Set while a backup's metadata is being sent. */
};

struct admin_call {
    struct exchange *exchange;
    const struct admin_service *service;
    const struct node_parts *node;
    struct slice name; /* The rest of the path, for a route that ends in a slash. */
    json_t *fields;    /* The parsed body, for a route that has one. */
    /* What `node->objects` tells the audit trail, or NULL for a read. A handler may amend it. */
    struct actor *actor;
};

typedef bool admin_handler(const struct admin_call *call, struct error *err);

/* Unpacks the body as json_unpack does, and refuses a field that the format does not name. */
MUST_USE bool call_unpack(const struct admin_call *call, struct error *err, const char *format,
                          ...);
MUST_USE bool call_read_force(const struct admin_call *call, bool *force, struct error *err);

/* Logs what was asked for and how it ended. Returns `is_done`. */
MUST_USE bool call_log(const struct admin_call *call, bool is_done, const struct error *err,
                       const char *format, ...) PRINTF(4, 5);

/* These three always return true, so that a handler can return the result. The last two take
 * ownership of `value`. */
bool admin_reply_text(struct exchange *exchange, const char *type, const char *text);
bool admin_reply_json(struct exchange *exchange, json_t *value);
bool call_reply(const struct admin_call *call, json_t *value);
