/* copy_owner.h writes and reads the two files that say whose a copy of the metadata is: the data
 * folder's identity and its generated root keys. Each ends in a comment with its checksum.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/drive/drive.h"
#include "src/node/folder/data_folder.h"

/* This completes the copy. */
MUST_USE bool copy_owner_put_identity(const struct data_folder *folder, struct drive *drive,
                                      struct error *err);
MUST_USE bool copy_owner_put_root_keys(const struct data_folder *folder, struct drive *drive,
                                       struct error *err);
/* Sets only the fields that an identity file has. */
MUST_USE bool copy_owner_read_identity(struct drive *drive, struct data_folder *out,
                                       struct error *err);
/* *out is NULL if the node has generated no keys. */
MUST_USE bool copy_owner_read_root_keys(struct drive *drive, GBytes **out, struct error *err);
