/* log_watermark.h: a note beside the packs of whose they are, and of how far the log had got.
 * Metadata that is older than the packs, or another node's, does not know their chunks, and
 * collection would take those for orphans.
 * Invariants: It never names an entry that the log could lose. Removing it waives the check. */
#pragma once

#include "src/node/folder/data_folder.h"

/* Sets *log_index to 0 if there is none. Fails if it is another node's. */
MUST_USE bool log_watermark_read(const struct data_folder *folder, uint64_t *log_index,
                                 struct error *err);
MUST_USE bool log_watermark_write(const struct data_folder *folder, uint64_t log_index,
                                  struct error *err);
MUST_USE bool log_watermark_remove(const struct data_folder *folder, struct error *err);
