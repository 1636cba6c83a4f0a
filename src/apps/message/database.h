/* database.h does the background work of a KV database, which is a channel with a range of keys
 * beside it. It expires entries, appends delayed messages once they are due, and deletes the rows
 * of a deleted database. src/apps/kv/ serves the clients.
 *
 * Invariants: An entry expires, and a delayed message arrives, only by a commit. All nodes
 * therefore agree on when it happened, whatever their clocks say, and watches are woken by it.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/apps/message/channel.h"

/* Commits one page of due messages and expired entries in each database. */
MUST_USE bool database_step(const struct objects *objects, bool *has_more, struct error *err);
/* Fails unless the database has no keys and no delayed messages. The transaction commits only if
 * none has been added since. */
MUST_USE bool database_require_empty(struct decision *decision, struct slice scope,
                                     struct error *err);
/* Deletes a page of a deleted database's rows. */
MUST_USE bool database_clear_page(struct decision *decision, struct slice scope, bool *has_more,
                                  struct error *err);
