/* location.h builds the Location of each kind of redirect that a website sends.
 *
 * Invariants: A result is printable ASCII without a blank or a backslash. Nothing in a request's
 * path or query can change the host that it names, and one that starts with a slash names no host.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/website.h"

/* What a visitor has asked for. */
struct site_url {
    bool is_secure;
    struct slice host; /* With its port. It must satisfy location_is_host. */
    struct slice raw_path;
    struct slice raw_query;
    struct slice key;
};

/* Whether a Host header holds only what a name, an address and a port can. */
bool location_is_host(struct slice host);

/* The rule must apply to the URL's key. */
const char *location_of_rule(struct arena *arena, const struct site_url *url,
                             const struct website_rule *rule);
/* Returns the URL's path with a slash added. */
const char *location_of_folder(struct arena *arena, const struct site_url *url);
/* `target` is an object's x-amz-website-redirect-location. */
const char *location_of_object(struct arena *arena, struct slice target);
