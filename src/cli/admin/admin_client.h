/* admin_client.h sends signed requests to a node's admin listener. It is the only part of src/cli
 * that uses libcurl.
 *
 * Threads: One thread at a time may use a link. */
#pragma once

#include <jansson.h>

#include "src/http/sign/sigv4.h"

struct admin_target {
    const char *url;
    const char *ca_file; /* NULL for the system's authorities. */
    struct credentials root;
    uint64_t node_id; /* The only node that may answer, or 0 for any. */
};

/* A link reuses its connection between requests. The caller sets the target, and zeroes the
 * rest. */
struct admin_link {
    const struct admin_target *target;
    json_t *refusal; /* The node's own error, if that is how the last request failed. */
    void *curl;
};

void admin_link_close(struct admin_link *link);

/* Sends a request, and parses the answer as JSON. `path` must be escaped, and `body` may be
 * NULL. */
MUST_USE bool admin_ask(struct admin_link *link, const char *method, const char *path,
                        const json_t *body, json_t **answer, struct error *err);

struct sink {
    bool (*take)(struct slice bytes, void *context, struct error *err);
    void *context;
};

/* The sink fails beyond 64 MiB. */
struct sink sink_to_string(GString *out);
/* Sends a request, and streams the answer to the sink. Fails if no bytes arrive for minutes. */
MUST_USE bool admin_download(struct admin_link *link, const char *method, const char *path,
                             const json_t *body, struct sink sink, struct error *err);
