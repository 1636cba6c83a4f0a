/* data_folder.h: locks a node's folder, and tells a new one from one that holds data.
 * Invariants: A folder that has served a request is never taken for new. If a part of it that
 *             cannot be rebuilt is missing, it is refused: an empty store would let collection
 *             take every chunk for an orphan.
 *             A first start writes nothing before it creates its stores, so a store can still be
 *             copied into the folder of one that has failed. */
#pragma once

#include <stdint.h>

#include "raft/format_state.h"

enum folder_state {
    FOLDER_CREATING, /* The caller sets this state, creates the stores, and makes it ready. */
    FOLDER_READY,
    FOLDER_REMOVED,    /* The cluster has removed this node. */
    FOLDER_RECOVERING, /* A recovery has begun to change it. */
    FOLDER_REJOINING,  /* As creating, but it keeps the chunks that it had before a recovery. */
    FOLDER_RESTORING,  /* A restore has begun to fill it. */
    FOLDER_STATES
};

extern const char *const folder_state_names[FOLDER_STATES];

struct data_folder {
    const char *path;
    int lock_fd;
    GMutex identity_lock;     /* The format is marked from other threads. */
    enum format_level format; /* A build that cannot read this level refuses the folder. */
    enum folder_state state;
    uint64_t node_id;
    uint64_t cluster_id; /* While rejoining, one that it must not join, or 0. */
    uint64_t lineage;    /* As in a hello. */
    bool lacks_share;    /* It has joined, and has not yet held all the chunks that it owns. */
};

enum folder_use {
    USE_SERVE,   /* Creates the folder if need be. */
    USE_READ,    /* Needs no log. */
    USE_REPAIR,  /* As that, but it writes. */
    USE_RESTORE, /* Takes only one that is empty, or whose restore was cut short. */
    USE_RECOVER, /* Takes it in any state, and looks at no store. */
};

/* After a failure too, end with data_folder_close. */
MUST_USE bool data_folder_open(const char *path, enum folder_use use, struct data_folder *out,
                               struct error *err);
/* These two take no lock. */
bool data_folder_is_new(const char *path);
MUST_USE bool data_folder_peek(const char *path, uint64_t *node_id, struct error *err);
MUST_USE bool data_folder_require_stores(const struct data_folder *folder, bool needs_log,
                                         struct error *err);
/* Durably, together with the ids. */
MUST_USE bool data_folder_set_state(struct data_folder *folder, enum folder_state state,
                                    struct error *err);
/* Durably ends `lacks_share`. */
MUST_USE bool data_folder_note_share(struct data_folder *folder, struct error *err);
/* For a cluster that keeps its format level in this folder. */
struct format_settings data_folder_format(struct data_folder *folder);
/* Moves the metadata and the log into a new folder inside this one. The caller frees *path. */
MUST_USE bool data_folder_set_aside(const struct data_folder *folder, char **path,
                                    struct error *err);
/* Accepts a zeroed one. */
void data_folder_close(struct data_folder *folder);
