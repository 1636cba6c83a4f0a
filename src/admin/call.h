/* call.h: an admitted admin request, as its handler reads, logs and answers it. */
#pragma once

#include "src/admin/service.h"

enum {
    ADMIN_BODY_BYTES_MAX = 4 * KIB
};

/* An exchange's state. */
struct admin_state {
    size_t body_len;
    char body[ADMIN_BODY_BYTES_MAX];
    struct state_writer *writer; /* While a backup's metadata is sent. */
};

struct admin_call {
    struct exchange *exchange;
    const struct admin_service *service;
    const struct node_parts *node;
    struct slice name; /* What follows a path that ends in a slash. */
    json_t *fields;    /* The body, for a route that has one. */
};

typedef bool admin_handler(const struct admin_call *call, struct error *err);

/* As json_unpack, and refuses a field that the format does not name. */
MUST_USE bool call_unpack(const struct admin_call *call, struct error *err, const char *format,
                          ...);
MUST_USE bool call_read_force(const struct admin_call *call, bool *force, struct error *err);

/* Logs what was asked for and how it ended. Returns `is_done`. */
MUST_USE bool call_log(const struct admin_call *call, bool is_done, const struct error *err,
                       const char *format, ...) PRINTF(4, 5);

/* All three are true. The last two take the value over. */
bool admin_reply_text(struct exchange *exchange, const char *type, const char *text);
bool admin_reply_json(struct exchange *exchange, json_t *value);
bool call_reply(const struct admin_call *call, json_t *value);
