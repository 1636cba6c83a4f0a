/* client.h sends signed S3 requests to a remote. Import and replication both use it.
 *
 * Invariants: TLS is verified, and no redirect is followed. A call succeeds only if the status is
 * 2xx and the body is whole and is no error document. It fails with ERR_UNAVAILABLE if a later try
 * may succeed, and with ERR_REMOTE_REFUSES if not. A source's or a sink's error is passed on.
 *
 * Threads: One thread at a time may use a link. */
#pragma once

#include <stdatomic.h>

#include "src/remote/remote.h"

enum {
    REMOTE_REPLY_BYTES_MAX = 16 * MIB, /* Of a body that goes to no sink. */
    REMOTE_HEADER_BYTES_MAX = 256 * KIB,
};

/* A link keeps its connection between requests. Set the first two fields, and zero the rest. */
struct remote_link {
    const struct remote *remote;
    struct vault *vault;     /* Opens the remote's keys. May be NULL. */
    const atomic_bool *stop; /* Setting *stop ends a call within a second. May be NULL. */
    char region[REMOTE_REGION_BYTES_MAX + 1]; /* Set once the remote has asked for another. */
    void *curl;
};

void remote_link_close(struct remote_link *link);
#define AUTO_REMOTE_LINK AUTO(remote_link_close) struct remote_link

struct remote_reply {
    unsigned status;      /* 0 if no answer came. */
    struct slice headers; /* A pair list, with the names in lower case. */
    struct slice body;    /* Empty if it went to a sink. */
    struct slice code;    /* The name of S3's error, or absent. */
};

#define REMOTE_SIZE_UNKNOWN UINT64_MAX

/* A request's body that is too long for memory. It is sent unsigned, so give it a checksum. */
struct remote_source {
    /* Sets *len to how many of the next bytes it has put into `out`, at least one. */
    bool (*read)(void *context, char *out, size_t room, size_t *len, struct error *err);
    void *context;
    uint64_t size; /* With REMOTE_SIZE_UNKNOWN, `read` ends the body by giving no byte. */
};

/* Takes the body of a reply whose status is 2xx. An object's bytes must go to a sink, since they
 * may look like an error document. */
struct remote_sink {
    /* Is called once, before the first byte and also for an empty body. May be NULL. */
    bool (*begin)(void *context, const struct remote_reply *reply, struct error *err);
    bool (*write)(void *context, struct slice bytes, struct error *err);
    void *context;
};

struct remote_request {
    const char *method;
    struct slice bucket; /* Both are empty where the request has none, and are not escaped. */
    struct slice key;
    struct slice query;   /* A pair list, which is not escaped. */
    struct slice headers; /* A pair list, with each name once and in lower case. */
    struct slice body;
    struct remote_source source; /* In place of `body`, if `read` is set. */
    struct remote_sink sink;     /* Used if `write` is set. */
    uint64_t work_seconds;       /* How much longer than usual the remote may be silent. */
};

/* Tries once. *out is filled in after a failure too, and its slices are in the arena. A link learns
 * the remote's region from a refusal, and then repeats a request that has no source. */
MUST_USE bool remote_send(struct remote_link *link, const struct remote_request *request,
                          struct arena *arena, struct remote_reply *out, struct error *err);

/* Sleeps after that many failures in a row, for a random and growing time of up to `most_ms`.
 * Returns false if the link is told to stop. */
bool remote_back_off(const struct remote_link *link, unsigned failures, uint64_t most_ms);
