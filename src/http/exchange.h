/* exchange.h: one request with its reply, and the calls by which a front end serves it.
 * Threads: All calls for one exchange come from its connection's thread, and may block. Only a slow
 *          one is finished on another: see early_reply.h. */
#pragma once

#include "src/http/request.h"

struct exchange;

/* Fills `out` with 1 to `room` of the body's next bytes, or with none at the end of one whose
 * length is unknown. A failure cuts the connection short. */
typedef bool stream_fn(struct exchange *exchange, char *out, size_t room, size_t *len);

struct http_reply {
    unsigned status;
    GArray *headers; /* Of struct field. */
    GString *body;
    /* With a stream, the body is not used. A reply to HEAD, and a 304, never call it. */
    stream_fn *stream;
    uint64_t stream_bytes; /* Or LENGTH_UNKNOWN. */
    size_t block_bytes;    /* The stream's room, unless less than that is left to send. */
};

struct exchange {
    char id[17];
    gint64 began_us;
    const struct sockaddr *client; /* NULL if it is unknown. */
    const char *tls_version;       /* Such as "1.3". NULL without TLS, and on HTTP/2. */
    int fd; /* The connection's socket if it serves one request at a time, or else -1. */
    struct http_request request;
    struct http_reply reply;
    bool ignores_body; /* `begin` may set it: the answer then comes at once, and ends the
                          connection. */
    bool may_be_slow;  /* `begin` may set it: see early_reply.h. */
    struct early_reply *early_reply;
    void *service; /* The front end's, for all exchanges. */
    void *state;   /* The front end's, for this one. */
};

struct front_end {
    /* The headers are in. */
    bool (*begin)(struct exchange *exchange, struct error *err);
    bool (*receive)(struct exchange *exchange, struct slice bytes, struct error *err);
    /* The body is whole. Sets the reply. */
    bool (*finish)(struct exchange *exchange, struct error *err);
    /* Follows any failure, even one before `begin`, with an empty reply to set. */
    void (*refuse)(struct exchange *exchange, const struct error *err);
    /* The reply has been sent, or the connection is lost; the status is then 0. May be NULL. */
    void (*end)(struct exchange *exchange);
    void *service;
    /* Comes before `begin`, and may name another front end for this exchange. May be NULL. */
    const struct front_end *(*divert)(struct exchange *exchange);
};

struct exchange *exchange_new(void *service);
void exchange_free(struct exchange *exchange);
/* Logs a failure that is the server's, and has the front end set the reply. */
void exchange_refuse(struct exchange *exchange, const struct front_end *front_end,
                     const struct error *err);

/* Copies both. The value must satisfy http_is_header_value. */
void reply_header(struct exchange *exchange, const char *name, const char *value);
/* Whatever the body is, a browser will only save it, and as it is. */
void reply_make_inert(struct exchange *exchange);

/* Numeric, and in the request's arena. Empty if it is unknown. */
const char *exchange_client_address(struct exchange *exchange);
/* Whether the client is known to have hung up. */
bool exchange_is_abandoned(const struct exchange *exchange);
