/* purge.h removes dead bytes from this node's packs, index, log and metadata. Collection returns
 * space only where that pays, and so leaves small remains for ever. A purge leaves none.
 *
 * Invariants: A purge decides nothing: it removes only what is unlinked, deleted or overwritten
 * already. One runs at least every week, whatever the clock says and however often the node
 * restarts. The file index/PURGED records the last.
 *
 * Threads: Any thread may run a purge. Concurrent callers take turns, and a purge in the background
 * gives way to them. */
#pragma once

#include "gc/pass/collector.h"
#include "src/placement/chunks/unindexed_records.h"

struct purge;

/* Borrows both pointers. `pace_percent` is the share of the time that a purge in the background
 * works while clients are busy. */
struct purge *purge_new(struct collector *collector, struct unindexed_records *unindexed_records,
                        unsigned pace_percent);
/* Until this call, purges run only on demand. */
void purge_start(struct purge *purge);
/* No purge_run may be running. Accepts NULL. */
void purge_free(struct purge *purge);

/* On success, no byte that this node had unlinked from its index, or deleted or overwritten in the
 * metadata, before the call is left in any file of its data folder. store_expunge names the one
 * exception. If one step fails, the others still remove what they can. */
MUST_USE bool purge_run(struct purge *purge, struct error *err);

/* Has the background worker, which must run, purge soon. Returns a ticket, above 0, for
 * purge_has_served. */
uint64_t purge_ask(struct purge *purge);
/* Whether a purge has succeeded that began after the ticket was given. */
bool purge_has_served(const struct purge *purge, uint64_t ticket);

struct purge_history {
    uint64_t began_ms; /* The Unix time at which the last complete purge began. */
    uint64_t checks;   /* How often the node has looked since: after each start, and then hourly. */
};

bool purge_is_due(struct purge_history history, uint64_t now_ms);
/* Purges if that is due. The background worker calls this. */
MUST_USE bool purge_run_if_due(struct purge *purge, uint64_t now_ms, struct error *err);
