/* leftovers.h removes the files that a first start, a join or a restore had made when it was cut
 * short. The state in the identity file does not prove that the files are such leftovers, since a
 * store may have been copied or mounted in since.
 *
 * Invariants: Nothing is removed unless every file is proved to be this node's own, and to hold
 * nothing that a client wrote there. The stores' folders stay, since they may be mount points or
 * links.
 *
 * Threads: One thread at a time may work on a folder. */
#pragma once

#include "src/node/folder/data_folder.h"

/* The folder must be creating, rejoining or restoring. A rejoining folder keeps its chunks. */
MUST_USE bool leftovers_remove(const struct data_folder *folder, struct error *err);

/* A restore writes real data, which does not look like leftovers. So it first puts a file in each
 * store's folder to mark that folder as its own, and removes those files when it is done. */
MUST_USE bool leftovers_mark(const struct data_folder *folder, struct error *err);
MUST_USE bool leftovers_unmark(const struct data_folder *folder, struct error *err);
