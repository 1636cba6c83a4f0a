/* state_transfer.h: gives a node that is behind the log a peer's whole state, through a file in the
 * store's folder.
 * Invariants: Memory holds one piece at a time, on both sides.
 *             The store is not touched until the file is whole and synced. From then on, a start
 *             finishes the job, so a crash leaves the old state or the new one. */
#pragma once

#include "src/peer/peers.h"
#include "src/store/store.h"

/* The name of a download that is whole. */
#define TRANSFER_FILE "incoming"

/* The handler of CALL_STATE. Its context is the store. */
MUST_USE bool transfer_handle(void *context, struct peer_request *request, struct error *err);

/* Gets a state that has applied at least `least_index`, and sets *index to how far it has. */
MUST_USE bool transfer_download(struct peers *peers, uint64_t source, uint64_t least_index,
                                const char *folder, uint64_t *index, struct error *err);
/* Replaces the state with the download, durably. After a failure the store must not be used. */
MUST_USE bool transfer_install(struct store *store, struct error *err);
/* The first half of that: from here on, transfer_resume installs the download. */
MUST_USE bool transfer_seal(const char *folder, struct error *err);
bool transfer_is_sealed(const char *folder);
/* At a start: drops a partial download, or finishes an installation. */
MUST_USE bool transfer_resume(struct store *store, struct error *err);
