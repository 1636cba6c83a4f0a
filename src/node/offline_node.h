/* offline_node.h: a stopped node's stores, opened by a command, without listeners or peers. */
#pragma once

#include "src/node/folder/data_folder.h"
#include "src/node/storage.h"

/* Zeroed, it is closed. It must not move. */
struct offline_node {
    struct peers *peers;
    struct storage storage;
};

/* After a failure of either too, end with offline_node_close. */
MUST_USE bool offline_node_open(struct offline_node *node, struct data_folder *folder,
                                enum consensus_origin origin, struct error *err);

/* What offline_node_open_mirror had to do without. A cause is empty if it did not. */
struct lacks {
    struct error log;
    struct error index; /* The shadow then has one that is rebuilt. */
};

struct readonly_mirror_use {
    bool applies_log;
    bool
        needs_sound_index; /* Not only one that does not open is rebuilt, but one with any fault. */
};

/* Opens a shadow of the folder, as a start would find it: see shadow.h. It cannot commit. */
MUST_USE bool offline_node_open_mirror(struct offline_node *node, const struct data_folder *folder,
                                       struct readonly_mirror_use use, struct lacks *lacks,
                                       struct error *err);

void offline_node_close(struct offline_node *node);
#define AUTO_OFFLINE_NODE AUTO(offline_node_close) struct offline_node
