/* drive_set_internal.h declares what drive_set.c shares with drive_set_open.c and
 * drive_set_commands.c.
 *
 * Threads: The caller holds the set's lock, or is opening the set. */
#pragma once

#include "src/drive/drive_set.h"

/* Makes `list` the set's, once the data folder has its next version. */
MUST_USE bool drive_set_save(struct drive_set *set, struct drive_list *list, struct error *err);
/* Also brings the drives into line with it. */
MUST_USE bool drive_set_commit(struct drive_set *set, struct drive_list *list, struct error *err);
/* Fills the slots that the list names and that are still empty, and probes those drives. */
void drive_set_create_drives(struct drive_set *set);

/* Makes the drive active in `list`. If its id is 0, the empty folder is first made a drive. */
MUST_USE bool drive_set_enlist(struct drive_set *set, struct drive_list *list, const char *path,
                               uint64_t id, struct error *err);
