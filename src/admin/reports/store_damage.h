/* store_damage.h: what the admin front end says of damage to this node's metadata, index and log.
 * It reads no store, so it answers while those are unreadable or closed. */
#pragma once

#include <glib.h>
#include <jansson.h>

#include "src/base/error.h"

/* Fails with ERR_NOT_READY, and says why, from a finding until its rebuild is complete. */
MUST_USE bool store_damage_require_none(struct error *err);
bool store_damage_is_known(void);
/* Adds the lists `damaged_stores` and `rebuilt_stores`. Returns the report. */
json_t *store_damage_describe(json_t *report);
void store_damage_write_metrics(GString *out);
