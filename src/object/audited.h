/* audited.h writes the entries of the audit trail, each in the transaction of its change. An entry
 * names the actor of the `struct objects` that the operation runs on, so every request and every
 * background job that changes anything has its own copy of that struct.
 *
 * Invariants: A change and its entry commit together or not at all. An entry is only appended, so
 * it never makes transactions conflict. Nothing is written below format level 2.
 *
 * Threads: Any thread may call these functions. An actor must not change during a transaction. */
#pragma once

#include "keys/records/trail/trail_record.h"
#include "src/object/objects.h"

/* Returns a copy of `objects` whose changes are those of `actor`. The actor is not copied, so it
 * may still be filled in. */
const struct objects *audited_as(const struct objects *objects, const struct actor *actor,
                                 struct arena *arena);

/* Takes the place of cluster_transact for whatever a client or an operator changes. It adds one
 * entry, unless the decision leaves every row as it was. */
MUST_USE bool audited_transact(const struct objects *objects, decide_fn *decide, void *context,
                               struct error *err);

/* Ends a decision as audited_transact does, for one that must say more than the actor does.
 * `subject` overrides the actor's bucket and key where it has them, and adds to its detail. */
MUST_USE bool audited_append(const struct objects *objects, struct decision *decision,
                             const struct actor *subject, struct error *err);

/* Adds the entry for a change to a version, without reading anything. */
void audited_append_version(const struct objects *objects, struct decision *decision,
                            const struct change_notice *notice, enum trail_effect effect,
                            struct slice detail);
