/* website.h stores and reads a bucket's website configuration, and finds the redirect rule that
 * applies to a request.
 *
 * Invariants: The configuration is a document of format level 2. It grants no access. An absent
 * text differs from an empty one, so that a client reads back exactly what it has put.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/bucket_settings.h"

enum {
    WEBSITE_RULES_MAX = 50
};

struct website_rule {
    /* The condition. A rule with neither part applies to every request. */
    struct slice prefix;
    unsigned error_status; /* 0 if the rule applies before the key is looked up. */
    /* The redirect. What is absent stays as it is in the request. */
    struct slice protocol;
    struct slice host;
    struct slice new_prefix;
    struct slice new_key;
    unsigned status; /* 0 stands for 301. */
};

struct website {
    /* Without an index, the site has one rule, which redirects every request to another host. */
    struct slice index;
    struct slice error_key;
    struct website_rule *rules;
    size_t rule_count;
};

/* These two convert the text of the document. The decoded slices borrow from it. */
struct slice website_encode(struct arena *arena, const struct website *site);
MUST_USE bool website_decode(struct slice text, struct arena *arena, struct website *out,
                             struct error *err);

MUST_USE bool website_put(const struct objects *objects, const struct bucket *bucket,
                          const struct website *site, struct error *err);
/* Fails with ERR_NO_WEBSITE if the bucket has no configuration. */
MUST_USE bool website_read(struct snapshot *snapshot, const struct bucket *bucket,
                           struct arena *arena, struct website *out, struct error *err);

/* Returns the first rule for this key and this error, or NULL. `error_status` is 0 before the key
 * has been looked up. */
const struct website_rule *website_find_rule(const struct website *site, struct slice key,
                                             unsigned error_status);
