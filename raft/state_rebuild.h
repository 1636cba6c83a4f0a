/* state_rebuild.h replaces the damaged metadata of a stopped member with a peer's state. The log
 * stays, and with it the node's id and its votes, so this needs one healthy peer and no majority.
 * In every function, `folder` is the node's data folder.
 *
 * Invariants: The copied state reaches at least to where this node's log begins. The old metadata
 * is not touched until the copy is complete on disk.
 *
 * Threads: One thread calls these functions, while the node's stores are closed. */
#pragma once

#include "src/peer/peers.h"

struct log_outline {
    uint64_t base_index;
    uint64_t reach; /* See journal_reach. */
    bool is_alone;  /* The log's last Raft group is this node and no other. */
};

/* Reads all of the log, and reports the damage that it meets. */
MUST_USE bool state_rebuild_read_log(const char *folder, uint64_t node_id, struct log_outline *out,
                                     struct error *err);
/* Verifies all of the metadata. This succeeds if the fault was transient, or was repaired by
 * hand. */
MUST_USE bool state_rebuild_check_state(const char *folder, const struct log_outline *log,
                                        struct error *err);
/* Returns true if the roster is still readable and lists exactly one member. */
bool state_rebuild_is_roster_alone(const char *folder);

/* Downloads the state of node `source` to a file in meta/, and records its last applied entry in
 * the log. */
MUST_USE bool state_rebuild_download(const char *folder, const struct log_outline *log,
                                     struct peers *peers, uint64_t source, struct error *err);
/* Quarantines the old metadata, and builds a new store from the downloaded file. After a crash,
 * call it again. */
MUST_USE bool state_rebuild_install(const char *folder, struct error *err);
