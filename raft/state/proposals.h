/* proposals.h: this node's transactions, from their submission to their outcome.
 * Invariants: A transaction is sent to the leader of one term, which takes it only in that term.
 *             It is sent again only once a later term has been applied without it. So it never
 *             applies twice.
 * Threads:    Any. */
#pragma once

#include <semaphore.h>

#include "keys/txn/txn.h"
#include "raft/log/entry.h"

enum {
    /* A batch, and an entry, closes once it reaches this. */
    BATCH_BYTES_FULL = 512 * KIB,
    BATCH_TXNS_MAX = 4096,
};

struct proposals;

struct proposal {
    struct slice txn; /* Set by the caller, who owns the struct until the wait ends. */
    struct outcome outcome;
    bool is_known;
    uint64_t sequence;
    uint64_t term; /* In which it was sent; 0 while it is not. */
    GList link;
    sem_t ended;
};

struct proposals *proposals_new(void);
void proposals_free(struct proposals *proposals);

void proposals_submit(struct proposals *proposals, struct proposal *list, size_t count);
/* False if the outcome is unknown at the deadline, or can no longer be learned. It may then have
 * committed, or commit later. */
MUST_USE bool proposals_wait(struct proposals *proposals, struct proposal *proposal,
                             gint64 deadline_us);

/* `batch` holds transactions as an entry does. False means that it is sure not to arrive. */
typedef bool batch_sender(void *context, struct slice batch);
void proposals_send(struct proposals *proposals, uint64_t term, batch_sender *send, void *context);
/* Ignores the transactions of other origins. */
void proposals_resolve(struct proposals *proposals, struct txn_id id, struct outcome outcome);
/* Call once an entry of this term is applied, and all before it are resolved. */
void proposals_note_term(struct proposals *proposals, uint64_t term);
/* Ends the wait of those that were sent, or of all, with the outcome unknown. */
void proposals_abandon(struct proposals *proposals, bool unsent_too);
