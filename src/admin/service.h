/* service.h: the admin front end: health, metrics and the console's page for anybody, and
 * commands for the root keys.
 * Invariants: Commands are signed with SigV4 for the service "talus", so no S3 signature works
 *             here, and the signature covers the body. Every command that changes anything is
 *             logged. A secret travels only in a body, and is never logged. */
#pragma once

#include "src/admin/reports/report.h"
#include "src/http/exchange.h"
#include "src/http/sign/sigv4.h"

#define ADMIN_SIGNING_SERVICE "talus"

/* It must outlive its server. */
struct admin_service {
    struct credentials root;
    bool read_only;
    const char *s3_url;
    struct front_end console_s3; /* It admits only the root keys. */
    /* NULL until the node has started. It must then outlive the server too. */
    const struct node_parts *_Atomic node;
    atomic_bool is_ready; /* It has been an active member, with the state, since its start. */
    atomic_bool draining;
};

struct front_end admin_front_end(struct admin_service *service);
