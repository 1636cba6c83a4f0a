/* key_report.h tells the operator that this node lacks the store's master key, or still has an old
 * secret. It reads what this node has applied, so it needs no quorum.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include <jansson.h>

#include "src/object/objects.h"

/* Adds the field "master_key_problem" if this node lacks the store's key. */
MUST_USE bool key_report_add(const struct objects *objects, json_t *status, struct error *err);
MUST_USE bool key_report_metrics(const struct objects *objects, GString *out, struct error *err);
