/* member_progress.h records how far this node has seen each other member get. That record is the
 * member's mark. A member that comes back behind its mark is running on an old copy of its folder:
 * see old_copy.h.
 *
 * Invariants: A mark only rises, and never exceeds what the member had made durable. The marks are
 * kept in the file `members`, at most a second late. Without that file, or after a recovery, this
 * node knows only what it has seen since its start.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "raft/cluster.h"
#include "src/node/folder/data_folder.h"

struct progress_mark {
    uint64_t starts;    /* How often the member has started. */
    uint64_t log_index; /* A log entry that the member has applied. */
};

/* Must not move once opened, since a peer handler points to it. */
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

/* Loads the marks, and registers the handler that tells a starting member its mark. */
void member_progress_open(struct member_progress *marks, const struct data_folder *folder,
                          struct cluster *cluster);
/* Raises the marks to what the pings have shown, and writes the file if any has changed. */
MUST_USE bool member_progress_save(struct member_progress *marks, struct error *err);
/* Asks the node at `address` for its id, and for the mark that it keeps of this node. */
MUST_USE bool member_progress_ask(struct peers *peers, const char *address, uint64_t *node_id,
                                  struct progress_mark *out, struct error *err);
