/* state_rebuild.h: replaces the damaged metadata of a stopped member with a peer's state. The log
 * stays, and with it the node's id and its votes, so this needs one sound peer and no majority.
 * Invariants: The state that is taken reaches at least to where this node's log begins.
 *             Nothing of the old metadata is touched until the new one is whole on the disk.
 * Threads:    One, and the node's stores are closed. `folder` is the node's. */
#pragma once

#include "src/peer/peers.h"

struct log_outline {
    uint64_t base_index;
    uint64_t reach; /* As journal_reach. */
    bool is_alone;  /* Its last group is this node and no other. */
};

/* Reads all of the log, and reports the damage that it meets. */
MUST_USE bool state_rebuild_read_log(const char *folder, uint64_t node_id, struct log_outline *out,
                                     struct error *err);
/* Reads all of the metadata. It succeeds if the fault has passed, or was mended by hand. */
MUST_USE bool state_rebuild_check_state(const char *folder, const struct log_outline *log,
                                        struct error *err);
/* Whether the metadata can be read so far as to show a roster of one. */
bool state_rebuild_is_roster_alone(const char *folder);

/* Leaves the state of `source` in a file in meta/, and tells the log how far that reaches. */
MUST_USE bool state_rebuild_download(const char *folder, const struct log_outline *log,
                                     struct peers *peers, uint64_t source, struct error *err);
/* Sets the old metadata aside, and makes new of that file. After a crash, call it again. */
MUST_USE bool state_rebuild_install(const char *folder, struct error *err);
