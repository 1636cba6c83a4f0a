/* offline_node.h: a stopped node's stores, opened by a command, without listeners or peers. */
#pragma once

#include "src/node/folder/data_folder.h"
#include "src/node/storage.h"

/* Zeroed, it is closed. It must not move. */
struct lone_node {
    struct peers *peers;
    struct storage storage;
};

/* After a failure of either too, end with lone_node_close. */
MUST_USE bool lone_node_open(struct lone_node *node, struct data_folder *folder,
                             enum consensus_origin origin, struct error *err);

/* What lone_node_open_shadow had to do without. A cause is empty if it did not. */
struct lacks {
    struct error log;
    struct error index; /* The shadow then has one that is rebuilt. */
};

struct shadow_use {
    bool applies_log;
    bool
        needs_sound_index; /* Not only one that does not open is rebuilt, but one with any fault. */
};

/* Opens a shadow of the folder, as a start would find it: see shadow.h. It cannot commit. */
MUST_USE bool lone_node_open_shadow(struct lone_node *node, const struct data_folder *folder,
                                    struct shadow_use use, struct lacks *lacks, struct error *err);

void lone_node_close(struct lone_node *node);
#define AUTO_LONE_NODE AUTO(lone_node_close) struct lone_node
