/* provider_url.h decides which URLs a provider may have, and when two name the same issuer.
 *
 * Invariants: libcurl's parser decides, since it is libcurl that connects.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/base/slice.h"

enum url_class {
    URL_REFUSED,
    URL_HTTPS,
    URL_LOOPBACK_HTTPS,
    URL_LOOPBACK_HTTP,
};

/* Refuses other schemes, http beyond this host, a user name and a fragment. */
enum url_class provider_url_classify(struct slice url);

/* Auth0's and Azure's issuers end with a slash, which discovery drops. */
struct slice provider_url_without_slash(struct slice url);
bool provider_url_equal(struct slice a, struct slice b);
