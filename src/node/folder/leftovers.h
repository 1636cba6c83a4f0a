/* leftovers.h: removes what a first start, a join or a restore had made when it was cut short.
 * The identity file alone does not prove that: a store may have been copied or mounted in since.
 * Invariants: Nothing is removed unless all of it is proved to be that node's own, and to hold
 *             nothing that a client wrote there. The folders stay, since they may be mounts or
 *             links. */
#pragma once

#include "src/node/folder/data_folder.h"

/* For a folder that is creating, rejoining or restoring. One that is rejoining keeps its chunks. */
MUST_USE bool leftovers_remove(const struct data_folder *folder, struct error *err);

/* A restore writes real data, so it marks each folder as its own before that, until it is done. */
MUST_USE bool leftovers_mark(const struct data_folder *folder, struct error *err);
MUST_USE bool leftovers_unmark(const struct data_folder *folder, struct error *err);
