/* state_transfer.h copies a peer's whole state to a node that cannot catch up from the log. The
 * state is downloaded to a file in the store's folder, and then merged into the store.
 *
 * Invariants: Both sides hold only one piece in memory at a time. The store is not touched until
 * the file is complete and synced. From then on the next start finishes the job, so a crash leaves
 * either the old state or the new one.
 *
 * Threads: Any thread may serve a copy. One thread at a time may download or install in a
 * folder. */
#pragma once

#include "src/peer/peers.h"
#include "src/store/store.h"

/* The name of the downloaded file once it is complete and sealed. */
#define TRANSFER_FILE "incoming"

/* A piece is some whole rows, and is never empty. */
typedef bool piece_visitor(void *context, struct slice piece, struct error *err);
/* Visits all replicated rows, in order. */
MUST_USE bool state_transfer_scan(struct snapshot *snapshot, piece_visitor *visit, void *context,
                                  struct error *err);
/* The visitor that takes them in again. Its context is a struct merge. */
piece_visitor state_transfer_merge;

/* The handler of CALL_STATE. Its context is the store. */
MUST_USE bool state_transfer_handle(void *context, struct peer_request *request, struct error *err);

/* Downloads a state that has applied at least `least_index`, and sets *index to its last applied
 * entry. */
MUST_USE bool state_transfer_download(struct peers *peers, uint64_t source, uint64_t least_index,
                                      const char *folder, uint64_t *index, struct error *err);
/* Replaces the state with the download, durably. After a failure the store must not be used. */
MUST_USE bool state_transfer_install(struct store *store, struct error *err);
/* The first half of state_transfer_install: durably renames the download, so that
 * state_transfer_resume will install it. */
MUST_USE bool state_transfer_seal(const char *folder, struct error *err);
bool state_transfer_is_sealed(const char *folder);
/* Call at a start. Deletes a partial download, or finishes installing a sealed one. */
MUST_USE bool state_transfer_resume(struct store *store, struct error *err);
