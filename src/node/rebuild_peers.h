/* rebuild_peers.h: what a member with a damaged store asks of the others, while its node is
 * stopped. It cannot count on its roster, so it goes by --join, and by the members that call it.
 * Invariants: Under its old id it answers nobody, and so neither votes nor vouches for anything.
 * Threads:    One. */
#pragma once

#include "raft/state_rebuild.h"
#include "src/node/folder/data_folder.h"
#include "src/node/peer_settings.h"
#include "src/store/corruption.h"

/* Set the first two fields, and zero the rest. */
struct peer_search {
    const struct data_folder *folder;
    const struct peer_settings *settings;
    size_t count;
    char addresses[2 * MEMBERS_MAX][ADDRESS_SIZE];
};

/* Each makes one round of the members, which takes a second at least. */

/* As state_rebuild_download, from the first that can. */
MUST_USE bool rebuild_download_state(struct peer_search *search, const struct log_outline *log,
                                     struct error *err);
/* Has the finding's successor put on the roster in this node's place, and sets its sponsor. That
 * is a commit without this node, which proves that the others have all that was acknowledged. */
MUST_USE bool rebuild_admit_successor(struct peer_search *search, struct finding *finding,
                                      struct error *err);
