/* offline_node.h opens a stopped node's stores without listeners or peers, for the commands fsck,
 * export, restore and recover.
 *
 * Threads: The command's main thread opens and closes the node. */
#pragma once

#include "src/node/folder/data_folder.h"
#include "src/node/storage.h"

/* A zeroed node is closed. It must not move while it is open. */
struct offline_node {
    struct peers *peers;
    struct storage storage;
};

/* Opens the folder itself. Call offline_node_close after either way of opening, even if it
 * fails. */
MUST_USE bool offline_node_open(struct offline_node *node, struct data_folder *folder,
                                enum consensus_origin origin, struct error *err);

/* The damage that offline_node_open_mirror worked around. A cause is empty if there was none. */
struct mirror_faults {
    struct error log;
    struct error index; /* If this is set, the mirror has a rebuilt index. */
};

struct readonly_mirror_use {
    bool applies_log;
    bool needs_sound_index; /* Rebuild an index with any fault, even if it opens. */
};

/* Opens a mirror of the folder (see folder/readonly_mirror.h), in the state in which a start would
 * find it. The node cannot commit transactions. */
MUST_USE bool offline_node_open_mirror(struct offline_node *node, const struct data_folder *folder,
                                       struct readonly_mirror_use use, struct mirror_faults *faults,
                                       struct error *err);

void offline_node_close(struct offline_node *node);
#define AUTO_OFFLINE_NODE AUTO(offline_node_close) struct offline_node
