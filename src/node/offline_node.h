/* offline_node.h opens a stopped node's stores without listeners or peers, for the commands fsck,
 * export, restore and recover.
 *
 * Threads: The command's main thread opens and closes the node. */
#pragma once

#include "src/node/folder/data_folder.h"
#include "src/node/storage.h"

/* A zeroed node is closed. It must not move while it is open. */
struct offline_node {
    /* The caller may set this, to name drives besides those that the folder lists. */
    const struct drive_paths *given;
    struct drive_set *drives;
    struct peers *peers;
    struct storage storage;
};

/* As data_folder_open for USE_READ. If the folder is empty and drives are given, it succeeds and
 * leaves the node's id 0, and offline_node_open_mirror takes the metadata from the drives. */
MUST_USE bool offline_node_open_folder(const char *path, const struct drive_paths *given,
                                       struct data_folder *out, struct error *err);
/* Opens only the drives, for writing. */
MUST_USE bool offline_node_open_drives(struct offline_node *node, const struct data_folder *folder,
                                       struct error *err);
/* Opens the folder itself. Call offline_node_close after either way of opening, even if it
 * fails. */
MUST_USE bool offline_node_open(struct offline_node *node, struct data_folder *folder,
                                enum consensus_origin origin, struct error *err);

/* The damage that offline_node_open_mirror worked around. A cause is empty if there was none. */
struct mirror_faults {
    struct error log;
    struct error index;  /* If this is set, the mirror has a rebuilt index. */
    struct error folder; /* The data folder is lost, and a copy on a drive stands in for it. */
};

struct readonly_mirror_use {
    bool applies_log;
    bool needs_sound_index; /* Rebuild an index with any fault, even if it opens. */
    /* If this is set, the copies of the metadata are verified, and it gets each fault of theirs. */
    void (*report_copy)(const char *fault, void *context);
    void *context;
};

/* Opens a mirror of the folder (see folder/readonly_mirror.h), in the state in which a start would
 * find it. The node cannot commit transactions. */
MUST_USE bool offline_node_open_mirror(struct offline_node *node, const struct data_folder *folder,
                                       struct readonly_mirror_use use, struct mirror_faults *faults,
                                       struct error *err);

void offline_node_close(struct offline_node *node);
#define AUTO_OFFLINE_NODE AUTO(offline_node_close) struct offline_node
