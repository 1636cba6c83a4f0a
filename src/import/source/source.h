/* source.h sends an import's requests to its source, and says what a refusal means for the import.
 *
 * Invariants: Every request of an import goes through here, and is a GET or a HEAD. Each function
 * of this folder tries once. It fails with ERR_SLOW_DOWN if the source throttles, with
 * ERR_SOURCE_CHANGED if an object is no longer as it was listed, and else as client.h does.
 *
 * Threads: One thread at a time may use a link. */
#pragma once

#include "src/remote/client.h"

struct source_request {
    bool is_head;
    struct slice bucket;
    struct slice key;
    struct slice query; /* This and `headers` are pair lists. */
    struct slice headers;
    struct remote_sink sink;
};

MUST_USE bool source_ask(struct remote_link *link, const struct source_request *request,
                         struct arena *arena, struct remote_reply *out, struct error *err);
/* Returns the pair list with one more pair, or as it is if the value is absent. */
struct slice source_pairs_with(struct arena *arena, struct slice list, const char *name,
                               struct slice value);
/* Whether the source serves requests at all. If not, *err says why. */
bool source_is_up(struct remote_link *link, struct error *err);

struct source_bucket {
    struct slice name;
    uint64_t created_ms; /* 0 if it is unknown. */
};

/* Appends a struct source_bucket for each, with its name in the arena. */
MUST_USE bool source_list_buckets(struct remote_link *link, struct arena *arena, GArray *out,
                                  struct error *err);
