/* drive_folder.h looks into folders that may be drives, and makes a drive of an empty one. It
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
/* Returns the list with the highest version among the drives of that set, or NULL. With a `set_id`
 * of 0, the set is that of the first drive that has a list. */
const struct drive_list *drive_folders_find_list(const struct drive_folder *folders, size_t count,
                                                 uint64_t set_id);

/* Refuses a folder that has files of Talus's, or whose disk /etc/fstab lists and is not mounted. */
MUST_USE bool drive_folder_create(const char *path, struct drive_identity identity,
                                  struct error *err);
