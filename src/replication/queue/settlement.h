/* settlement.h records in a version's manifest what a destination has received, and ends the
 * version's task.
 *
 * Invariants: A task is deleted only by a transaction that checks the rules and the version, and
 * finds nothing owed. So no change is lost, whatever happens while a version is on its way.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/remote/replication_rules.h"
#include "src/object/version/head.h"
#include "src/replication/queue/task.h"

/* In place of a receipt's lock_digest: the copy is no longer the latest at its destination,
 * although it should be, so the version is sent again. */
#define RECEIPT_OVERTAKEN UINT64_MAX

struct settlement {
    const struct task_name *name;
    struct receipt receipt; /* Absent if nothing was sent. */
    /* The destination orders versions by their arrival, and this one has just arrived. */
    bool is_on_top;
    struct slice features; /* They are stored, with their hints, if the version has none. */
};
MUST_USE bool settlement_commit(const struct settlement *settlement, struct error *err);

/* Finds the newest version that is later than the named one and belongs at the destination, among
 * those that have been sent there. Finding none is not a failure. */
MUST_USE bool settlement_find_successor(struct snapshot *snapshot, const struct task_name *name,
                                        const struct replication_rules *rules, size_t destination,
                                        struct arena *arena, struct head *out, struct error *err);
