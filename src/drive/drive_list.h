/* drive_list.h reads and writes the two files by which a node knows its drives. `identity`, on each
 * drive, says which drive it is. `drives` lists them all, and lies in the data folder and on every
 * drive, so that it outlasts any of them.
 *
 * Invariants: An identity file never changes. Of several lists of one set, the one with the highest
 * version holds.
 *
 * Threads: These functions keep no state, so any thread may call them. They block on the disk. */
#pragma once

#include "src/drive/drive.h"

#define DRIVE_IS_EMPTY \
    "its folder is empty: mount its disk, or put in a new one and run 'talus admin drive replace'"

enum {
    DRIVE_SLOTS = 64, /* Slot 0 is the built-in drive's. */
    /* The drives in use, and the last of those that were removed. */
    LISTED_DRIVES_MAX = 2 * DRIVE_SLOTS,
};

struct drive_paths {
    size_t count;
    const char *paths[DRIVE_SLOTS]; /* Absolute and canonical. */
};

struct drive_identity {
    uint64_t id;
    uint64_t set_id; /* Random, and the same for all drives of one node. */
};

/* Leaves *out zeroed if the folder, or the file, does not exist. */
MUST_USE bool drive_identity_read(const char *path, struct drive_identity *out, struct error *err);
MUST_USE bool drive_identity_write(const char *path, struct drive_identity identity,
                                   struct error *err);

struct listed_drive {
    uint64_t id;
    size_t slot;
    enum drive_role role; /* Never DRIVE_WAITING. */
    const char *path;     /* Interned. */
};

struct drive_list {
    uint64_t set_id; /* 0 if there is no list. */
    uint64_t version;
    uint64_t node_id; /* Of the node that wrote it. */
    uint64_t lineage;
    size_t count;
    struct listed_drive drives[LISTED_DRIVES_MAX];
};

/* `folder` is a drive's or the data folder. Leaves *out zeroed if it has no list. */
MUST_USE bool drive_list_read(const char *folder, struct drive_list *out, struct error *err);
MUST_USE bool drive_list_write(const char *folder, const struct drive_list *list,
                               struct error *err);

/* Both return NULL if there is none. By path, a drive in use comes before one that was removed. */
struct listed_drive *drive_list_find(const struct drive_list *list, uint64_t id);
struct listed_drive *drive_list_find_path(const struct drive_list *list, const char *path);
/* Forgets the oldest removed drive if the list is full. */
void drive_list_append(struct drive_list *list, struct listed_drive drive);
