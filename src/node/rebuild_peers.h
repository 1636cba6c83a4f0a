/* rebuild_peers.h makes the calls with which a member that has a damaged store gets help from the
 * other members, while its node is stopped. It cannot rely on its roster, so it finds them through
 * --join, and by listening for the members that dial it. Only rebuild.c uses it.
 *
 * Invariants: Under its old id the member answers nobody, so it neither votes nor acknowledges
 * anything.
 *
 * Threads: Only the main thread calls these functions. */
#pragma once

#include "raft/state_rebuild.h"
#include "src/node/folder/data_folder.h"
#include "src/node/peer_settings.h"
#include "src/store/corruption.h"

/* The addresses that are known so far. The caller sets the first two fields, and zeroes the
 * rest. */
struct peer_search {
    const struct data_folder *folder;
    const struct peer_settings *settings;
    size_t count;
    char addresses[2 * MEMBERS_MAX][ADDRESS_SIZE];
};

/* Each function below makes one round of the members, which takes at least a second. */

/* Runs state_rebuild_download on each member in turn, until one succeeds. */
MUST_USE bool rebuild_download_state(struct peer_search *search, const struct log_outline *log,
                                     struct error *err);
/* Asks a member to put finding->successor_id on the roster in this node's place, and sets
 * finding->sponsor to that member's address. The change commits without this node, which proves
 * that the other members have all that was acknowledged. */
MUST_USE bool rebuild_admit_successor(struct peer_search *search, struct finding *finding,
                                      struct error *err);
