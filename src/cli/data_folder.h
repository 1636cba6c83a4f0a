/* data_folder.h: locks a node's folder, and tells a new one from one that holds data.
 * Invariants: A folder that has served a request is never taken for new. If a part of it that
 *             cannot be rebuilt is missing, it is refused: an empty store would let collection
 *             take every chunk for an orphan. */
#pragma once

#include <stdint.h>

#include "src/base/error.h"

struct data_folder {
    const char *path;
    int lock_fd;
    uint64_t node_id;
    bool read_only;
    bool is_new; /* The caller creates the stores, and then calls data_folder_finish. */
};

/* Creates the folder if need be, unless it is only to be read, which needs no log either.
 * After a failure too, end with data_folder_close. */
MUST_USE bool data_folder_open(const char *path, bool read_only, struct data_folder *out,
                               struct error *err);
/* Takes no lock. */
MUST_USE bool data_folder_peek(const char *path, uint64_t *node_id, struct error *err);
MUST_USE bool data_folder_finish(struct data_folder *folder, struct error *err);
/* Accepts a zeroed one. */
void data_folder_close(struct data_folder *folder);
