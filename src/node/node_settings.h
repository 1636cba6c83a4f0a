/* node_settings.h holds all that the options say about a node. src/cli/serve.c fills it in.
 *
 * Threads: The settings do not change once the node has started, so any thread may read them. */
#pragma once

#include "gc/gc.h"
#include "src/http/h1/server.h"
#include "src/http/sign/sigv4.h"
#include "src/iam/oidc/code_flow.h"
#include "src/node/drive_settings.h"
#include "src/node/peer_settings.h"
#include "src/node/reserve.h"
#include "src/placement/repair/scrub.h"

struct node_settings {
    const char *listen;
    const char *admin_listen;
    const char *channel_listen; /* Or NULL. */
    const char *kv_listen;      /* Or NULL. */
    const char *website_listen; /* Or NULL. */
    const char *domain;         /* Or NULL. */
    struct credentials root;
    bool has_new_root_keys; /* This start made the keys, and has yet to save them. */
    struct peer_settings peers;
    struct drive_settings drives;
    struct gc_settings gc;
    struct scrub_settings scrub;
    uint64_t upload_memory_bytes;
    uint64_t disk_reserve_bytes; /* Or RESERVE_AUTO. */
    struct http_limits client_limits;
    bool read_only;
    bool holds_format;
    struct certificate *certificate; /* NULL without TLS. */
    bool has_admin_tls;
    struct oidc_client oidc_client;
    bool is_behind_tls_proxy;
    bool logs_requests;
    bool refuses_sigv2;
    struct slice master_key;     /* Or absent. */
    struct slice old_master_key; /* Or absent. */
    const char *first_buckets;   /* With commas between them, or NULL. */
    uint64_t lifecycle_interval_ms;
};
