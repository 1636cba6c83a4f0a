/* service.h is the front end of the admin listener. It serves health checks, metrics and the
 * console's page to anybody, and commands to whoever has the root keys.
 *
 * Invariants: Commands are signed with SigV4 for the service "talus", so no S3 signature works
 * here, and the signature covers the body. Every command that changes anything is logged. A secret
 * travels only in a body, and is never logged.
 *
 * Threads: Requests run concurrently. Only the atomic fields change while the server runs. */
#pragma once

#include "src/admin/reports/report.h"
#include "src/http/exchange.h"
#include "src/http/sign/sigv4.h"
#include "src/iam/oidc/code_flow.h"

#define ADMIN_SIGNING_SERVICE "talus"

/* The service must outlive the HTTP server that uses it. */
struct admin_service {
    struct credentials root;
    bool read_only;
    const char *s3_url;
    const char *website_url; /* NULL if the node serves no websites. */
    struct oidc_client oidc_client;
    struct front_end console_s3; /* The console's S3, IAM and STS, for any user. */
    /* NULL until the node has started. The parts must then outlive the HTTP server too. */
    const struct node_parts *_Atomic node;
    atomic_bool is_open;  /* The other front ends take requests. */
    atomic_bool is_ready; /* Set once the node is an active member and has the metadata. */
    atomic_bool draining;
};

struct front_end admin_front_end(struct admin_service *service);
