/* member_progress.h: how far this node has seen each other member get. A member that comes back
 * with less is running on an old copy of its folder: see old_copy.h. Invariants: A mark only rises,
 * and never exceeds what the member had made durable. The marks are kept in the file `members`, a
 * second late at most. Without that file, or after a recovery, this node knows only what it has
 * seen since its start. Threads:    Any. */
#pragma once

#include "raft/cluster.h"
#include "src/node/folder/data_folder.h"

struct progress_mark {
    uint64_t starts;    /* How often it has started as a member. */
    uint64_t log_index; /* An entry that it has applied. */
};

/* It must not move. */
struct member_progress {
    const struct data_folder *folder;
    struct cluster *cluster;
    GMutex lock; /* Guards all below. */
    size_t count;
    struct {
        uint64_t id;
        struct progress_mark mark;
    } list[MEMBERS_MAX];
    bool is_unsaved;
};

/* Loads them, and registers the handler that tells a starting member its mark. */
void member_progress_open(struct member_progress *marks, const struct data_folder *folder,
                          struct cluster *cluster);
/* Takes in what the pings have shown, and writes the file if that is new. */
MUST_USE bool member_progress_save(struct member_progress *marks, struct error *err);
/* Asks the node at that address for its id, and for this node's mark. */
MUST_USE bool member_progress_ask(struct peers *peers, const char *address, uint64_t *node_id,
                                  struct progress_mark *out, struct error *err);
