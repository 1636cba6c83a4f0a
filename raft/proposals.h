/* proposals.h: this node's transactions, from their submission to their outcome.
 * Invariants: A transaction goes into one entry at most, so it never applies twice.
 * Threads:    Callers submit and wait, the Raft loop packs, the apply thread resolves. */
#pragma once

#include <semaphore.h>

#include "keys/txn.h"
#include "raft/entry.h"

struct proposals;

struct proposal {
    struct slice txn; /* Set by the caller, who owns the struct until the wait ends. */
    struct outcome outcome;
    uint64_t sequence;
    GList unsent_link;
    bool sent;
    sem_t resolved;
};

struct proposals *proposals_new(void);
void proposals_free(struct proposals *proposals);

void proposals_submit(struct proposals *proposals, struct proposal *list, size_t count);
/* False if the outcome is still unknown at the deadline. It may then commit later. */
MUST_USE bool proposals_wait(struct proposals *proposals, struct proposal *proposal,
                             gint64 deadline_us);

/* Moves waiting transactions into the entry, and returns how many. */
size_t proposals_pack(struct proposals *proposals, GString *entry);
/* Ignores the transactions of other origins. */
void proposals_resolve(struct proposals *proposals, struct txn_id id, struct outcome outcome);
