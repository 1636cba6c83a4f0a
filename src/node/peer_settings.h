/* peer_settings.h: what the options say about the other nodes of a cluster. */
#pragma once

#include "keys/records/roster.h"
#include "src/placement/repair.h"

/* It borrows its strings from the options. */
struct peer_settings {
    const char *listen;    /* NULL on a node that stays alone. */
    const char *advertise; /* NULL if it is the listener's own, whose port is not known yet. */
    const char *secret;
    const char *hosts[MEMBERS_MAX]; /* Those of --join, but for this node. */
    size_t host_count;
    bool wants_to_join;
    uint64_t copies;         /* 0 if it is not given. */
    uint64_t capacity_bytes; /* 0 if it is not given. */
    uint64_t retention_bytes;
    struct repair_settings repair;
};
