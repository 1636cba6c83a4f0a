/* drive_folder.h finds a node's drives among folders, and makes a drive of an empty one. It
 * reaches them through calls, so one that hangs holds up nothing for long.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/drive/drive_list.h"

struct drive_folder {
    const char *path; /* The caller sets this one. */
    bool is_readable;
    struct error problem; /* If it is not. */
    struct drive_identity identity;
    struct drive_list list; /* Zeroed if it has none that can be read. */
};

/* Looks into all the folders at once, and writes nothing. */
void drive_folders_inspect(struct drive_folder *folders, size_t count);

struct drive_search {
    struct drive_list list; /* The newest. Zeroed if there is none. */
    bool is_listed; /* The data folder has a list. If not, the first drive's set is taken. */
    size_t count;
    struct drive_folder folders[2 * DRIVE_SLOTS]; /* Those that were given come first. */
};

/* Looks into the given folders, and into all that the lists name. *search must be zeroed. It fails
 * if the data folder's list cannot be read, but the result holds all the same. */
bool drive_search_run(struct drive_search *search, const char *data_folder,
                      const struct drive_paths *given, struct error *err);

/* Refuses a folder that has files of Talus's, or whose disk /etc/fstab lists and is not mounted. */
MUST_USE bool drive_folder_create(const char *path, struct drive_identity identity,
                                  struct error *err);
