/* peer_settings.h holds what the options say about the other nodes of a cluster.
 * src/cli/options/peer_options.h fills it in.
 *
 * Threads: The settings do not change once the node has started, so any thread may read them. */
#pragma once

#include "keys/records/roster.h"
#include "src/placement/repair/repair.h"

/* The strings are borrowed from the options. */
struct peer_settings {
    const char *listen;    /* NULL on a node that stays alone. */
    const char *advertise; /* NULL to use the listener's address, once its port is known. */
    const char *secret;
    const char *old_secret;         /* NULL unless the secret is being rotated. */
    const char *hosts[MEMBERS_MAX]; /* The addresses of --join, without this node's. */
    size_t host_count;
    bool wants_to_join;
    bool is_founder;         /* --founder names this node. */
    uint64_t copies;         /* 0 if it is not given. */
    uint64_t capacity_bytes; /* 0 if it is not given. */
    uint64_t retention_bytes;
    struct repair_settings repair;
};
