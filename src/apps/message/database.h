/* database.h: the upkeep of a KV database, which is a channel with a range of keys beside it.
 * Invariants: An entry expires, and a delayed message arrives, by a commit. So all nodes agree on
 *             when, whatever their clocks say, and watches hear of it. */
#pragma once

#include "src/apps/message/channel.h"

/* A page of what is due, in each database. */
MUST_USE bool database_step(const struct objects *objects, bool *has_more, struct error *err);
/* The commit depends on its staying so. */
MUST_USE bool database_require_empty(struct decision *decision, struct slice scope,
                                     struct error *err);
/* Deletes a page of a deleted database's rows. */
MUST_USE bool database_clear_page(struct decision *decision, struct slice scope, bool *has_more,
                                  struct error *err);
