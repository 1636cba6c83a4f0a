/* data_folder.h locks a node's data folder, reads and writes its identity file, and tells a new
 * folder from one that holds data.
 *
 * Invariants: A folder that has served a request is never taken for new. It is refused if it lacks
 * a part that cannot be rebuilt, since with empty metadata collection would take every chunk for an
 * orphan. A first start writes nothing before it creates its stores, so a store can still be copied
 * into the folder after a start that has failed.
 *
 * Threads: One thread opens and closes the folder. Changes of the identity file take identity_lock,
 * so any thread may make them. */
#pragma once

#include <stdint.h>

#include "raft/format_state.h"

enum folder_state {
    FOLDER_CREATING, /* The caller saves this state, creates the stores, and then sets ready. */
    FOLDER_READY,
    FOLDER_REMOVED,    /* The cluster has removed this node. */
    FOLDER_RECOVERING, /* A recovery has begun to change the folder. */
    FOLDER_REJOINING,  /* Like creating, but the chunks from before a recovery are kept. */
    FOLDER_RESTORING,  /* A restore has begun to fill the folder. */
    FOLDER_REVIVING,   /* Its metadata and log are being rebuilt from a copy on a drive. */
    FOLDER_STATES
};

extern const char *const folder_state_names[FOLDER_STATES];

struct data_folder {
    const char *path;
    int lock_fd;
    GMutex identity_lock;     /* Needed since other threads raise `format`. */
    enum format_level format; /* A build that cannot read this level refuses the folder. */
    enum folder_state state;
    uint64_t node_id;
    uint64_t cluster_id; /* While rejoining, the cluster that the node must not join, or 0. */
    uint64_t lineage;    /* The cluster's first id, which recoveries and restores keep. */
    /* Rises when the node's log starts anew or is set back on purpose, so that what the drives
     * remember of the earlier log no longer counts. */
    uint64_t era;
    /* The node has joined, but has yet to fetch all the chunks that it owns. */
    bool lacks_share;
};

enum folder_use {
    USE_SERVE,   /* Creates the folder if need be. */
    USE_READ,    /* Does not need the Raft log. */
    USE_REPAIR,  /* Like USE_READ, but the caller writes. */
    USE_RESTORE, /* Accepts only a folder that is empty, or whose restore was cut short. */
    USE_RECOVER, /* Accepts a removed or recovering folder too, and checks no store. */
};

/* Call data_folder_close afterwards, even if this fails. */
MUST_USE bool data_folder_open(const char *path, enum folder_use use, struct data_folder *out,
                               struct error *err);
/* Parses the text of an identity file into `folder`. */
MUST_USE bool data_folder_decode(struct data_folder *folder, struct slice text, struct error *err);
/* These two functions do not lock the folder. */
bool data_folder_is_new(const char *path);
MUST_USE bool data_folder_peek(const char *path, uint64_t *node_id, struct error *err);
MUST_USE bool data_folder_require_stores(const struct data_folder *folder, bool needs_log,
                                         struct error *err);
/* Writes the state durably, together with the ids. */
MUST_USE bool data_folder_set_state(struct data_folder *folder, enum folder_state state,
                                    struct error *err);
/* Clears `lacks_share`, durably. */
MUST_USE bool data_folder_note_share(struct data_folder *folder, struct error *err);
/* Returns the settings through which the cluster records its format level in this folder's identity
 * file. */
struct format_settings data_folder_format(struct data_folder *folder);
/* Moves the metadata and the log into a new folder inside this one. The caller frees *path. */
MUST_USE bool data_folder_set_aside(const struct data_folder *folder, char **path,
                                    struct error *err);
/* Accepts a zeroed folder. */
void data_folder_close(struct data_folder *folder);
