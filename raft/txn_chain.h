/* txn_chain.h joins several handlers' transactions into one, so that writers of the same rows need
 * not wait for each other's commits. Each handler sees what those before it will write.
 *
 * Invariants: The joined transaction has the effect of its parts, in order. A handler whose
 * decision would depend on a value that only the commit can tell is left out.
 *
 * Threads: One thread at a time may use a chain, which must not move in memory. */
#pragma once

#include "raft/transact.h"

struct txn_chain {
    struct arena arena;
    struct snapshot *view;
    GTree *rows; /* Of struct pending_row, by key. */
    bool has_doubt;
    struct txn txn;
};

/* The snapshot must outlive the chain. */
void txn_chain_init(struct txn_chain *chain, struct snapshot *snapshot);
void txn_chain_release(struct txn_chain *chain);

/* Runs the handler, and returns whether its transaction is now part of chain->txn. It is not if
 * the handler fails or writes nothing. */
bool txn_chain_add(struct txn_chain *chain, decide_fn *decide, void *context);
