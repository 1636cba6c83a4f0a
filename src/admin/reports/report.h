/* report.h reads a node's state, and writes it as Prometheus metrics or as the JSON of `talus admin
 * status` and `gc status`. It also defines struct node_parts, through which admin handlers reach
 * the running node.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include <jansson.h>

#include "gc/gc.h"
#include "s3api/core/request_metrics.h"
#include "src/admin/reports/timeline.h"
#include "src/apps/kv/service.h"
#include "src/audit/disk_usage.h"
#include "src/audit/savings_gauge.h"
#include "src/http/tls/certificate.h"
#include "src/import/importer.h"
#include "src/object/lifecycle/lifecycle.h"
#include "src/object/objects.h"
#include "src/placement/repair/repair.h"
#include "src/placement/repair/scrub.h"
#include "src/projector/service.h"
#include "src/repack/repack.h"

struct node_parts {
    const struct objects *objects;
    struct gc *gc;
    struct repair *repair;
    const struct request_metrics *request_metrics;
    const struct kv_service *kv;
    struct lifecycle *lifecycle;
    struct scrub *scrub;
    struct repack *repack;
    struct importer *importer;
    struct savings_gauge *savings;
    struct projectors *projectors;
    struct replicator *replicator;
    struct disk_usage_cache *disk_usage_cache;
    struct timeline *timeline;
    struct certificate *certificate; /* NULL without TLS. */
};

MUST_USE bool report_metrics(const struct node_parts *node, GString *out, struct error *err);
MUST_USE bool report_status(const struct node_parts *node, json_t **out, struct error *err);
MUST_USE bool report_gc(const struct node_parts *node, json_t **out, struct error *err);
