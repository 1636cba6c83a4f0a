/* exchange.h defines an exchange, which is one request with its reply, and a front end, which is
 * the set of callbacks that serves exchanges. The HTTP/1.1 and HTTP/2 servers create the exchanges.
 * The S3, admin, channel and KV APIs are front ends.
 *
 * Threads: All calls for one exchange come from the thread of its connection, or on HTTP/2 of its
 * stream, and may block. Only a slow exchange is finished on another thread: see early_reply.h. */
#pragma once

#include "src/http/request.h"

struct exchange;

/* Fills `out` with the next 1 to `room` bytes of the reply's body. A body of unknown length ends by
 * setting *len to 0. A failure cuts the connection short. */
typedef bool stream_fn(struct exchange *exchange, char *out, size_t room, size_t *len);

struct http_reply {
    unsigned status;
    GArray *headers; /* Of struct field. */
    GString *body;
    /* If `stream` is set, `body` is not used. It is never called for a reply to HEAD, or a 304. */
    stream_fn *stream;
    uint64_t stream_bytes; /* Or LENGTH_UNKNOWN. */
    size_t block_bytes;    /* The `room` that `stream` gets, unless less is left to send. */
};

struct exchange {
    char id[17];
    gint64 began_us;
    const struct sockaddr *client; /* NULL if it is unknown. See trusted_proxies.h. */
    bool bypasses_proxies;         /* Proxies are trusted, and the connection is from none. */
    const char *tls_version;       /* Such as "1.3". NULL without TLS, and on HTTP/2. */
    int fd; /* The connection's socket if it serves one request at a time, or else -1. */
    struct http_request request;
    struct http_reply reply;
    /* If `begin` sets this, the reply is sent without reading the body, and ends the connection. */
    bool ignores_body;
    bool may_be_slow; /* `begin` may set it: see early_reply.h. */
    struct early_reply *early_reply;
    void *service; /* The front end's state that all its exchanges share. */
    void *state;   /* The front end's state for this exchange. */
};

struct front_end {
    /* Called once the headers have arrived. */
    bool (*begin)(struct exchange *exchange, struct error *err);
    /* Called with each piece of the body. */
    bool (*receive)(struct exchange *exchange, struct slice bytes, struct error *err);
    /* Called once the body is complete. Sets the reply. */
    bool (*finish)(struct exchange *exchange, struct error *err);
    /* Called after any failure, even one before `begin`, to set the reply, which has been
     * cleared. */
    void (*refuse)(struct exchange *exchange, const struct error *err);
    /* Called once the reply has been sent or the connection is lost. The status is 0 if no reply
     * had been set by then. May be NULL. */
    void (*end)(struct exchange *exchange);
    void *service;
    /* Called before `begin`. It may return another front end to serve this exchange. May be
     * NULL. */
    const struct front_end *(*divert)(struct exchange *exchange);
    /* On HTTP/1.1, the query is left unparsed, so that any query is accepted. */
    bool ignores_query;
};

struct exchange *exchange_new(void *service);
void exchange_free(struct exchange *exchange);
/* Logs the failure if it is the server's fault, and has the front end set the error reply. */
void exchange_refuse(struct exchange *exchange, const struct front_end *front_end,
                     const struct error *err);

/* Takes back the status, the headers and the body. */
void reply_clear(struct exchange *exchange);
/* Copies the name and the value. The value must satisfy http_is_header_value. */
void reply_header(struct exchange *exchange, const char *name, const char *value);
/* Sets headers that make a browser save the body unchanged, and never display or run it.
 * The type that the reply had is kept as X-Talus-Content-Type, for the console to show. */
void reply_make_inert(struct exchange *exchange);

/* Returns the numeric address in the request's arena, or "" if it is unknown. */
const char *exchange_client_address(struct exchange *exchange);
/* Whether the client is known to have hung up. */
bool exchange_is_abandoned(const struct exchange *exchange);
