/* store_damage.h reports damage to this node's metadata, index and Raft log, for the admin front
 * end. It reads none of those stores, so it works while they are unreadable or closed.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include <glib.h>
#include <jansson.h>

#include "src/base/error.h"

/* From when a store is found damaged until it is rebuilt, this fails with ERR_NOT_READY and names
 * the store. */
MUST_USE bool store_damage_require_none(struct error *err);
bool store_damage_is_known(void);
/* Adds the lists `damaged_stores` and `rebuilt_stores`. Returns the report. */
json_t *store_damage_describe(json_t *report);
void store_damage_write_metrics(GString *out);
