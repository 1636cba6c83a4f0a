/* proposals.h tracks this node's transactions from their submission until their outcome is known.
 * The node sends each one to the leader, and learns the outcome by applying the log.
 *
 * Invariants: A transaction is sent to the leader of one term, which accepts it only in that term.
 * It is sent again only once an entry of a later term has been applied without it. So it never
 * applies twice.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include <semaphore.h>

#include "keys/txn/txn.h"
#include "raft/log/entry.h"

enum {
    /* A batch or an entry takes no more transactions once it reaches either limit. */
    BATCH_BYTES_FULL = 512 * KIB,
    BATCH_TXNS_MAX = 4096,
};

struct proposals;

struct proposal {
    struct slice txn; /* Set by the caller, who owns the struct until the wait ends. */
    struct outcome outcome;
    bool is_known;
    uint64_t sequence;
    uint64_t term; /* The term in which it was sent, or 0 while it is unsent. */
    GList link;
    sem_t ended;
};

struct proposals *proposals_new(void);
void proposals_free(struct proposals *proposals);

void proposals_submit(struct proposals *proposals, struct proposal *list, size_t count);
/* Returns false if the outcome is unknown at the deadline, or can no longer be learned. The
 * transaction may then have committed, or may commit later. */
MUST_USE bool proposals_wait(struct proposals *proposals, struct proposal *proposal,
                             gint64 deadline_us);

/* `batch` holds transactions as entry_add encodes them. Returns false if the batch will certainly
 * not arrive. */
typedef bool batch_sender(void *context, struct slice batch);
void proposals_send(struct proposals *proposals, uint64_t term, batch_sender *send, void *context);
/* Ignores the transactions of other origins. */
void proposals_resolve(struct proposals *proposals, struct txn_id id, struct outcome outcome);
/* Queues the transactions of earlier terms to be sent again. Call it once an entry of `term` is
 * applied, and all transactions before that entry are resolved. */
void proposals_note_term(struct proposals *proposals, uint64_t term);
/* Ends the wait for every transaction that was sent, with its outcome unknown. With `unsent_too`,
 * it does the same for those not yet sent. */
void proposals_abandon(struct proposals *proposals, bool unsent_too);
