/* log_watermark.h keeps the file packs/witness, which says which node the packs belong to, and how
 * far its Raft log had got. A start uses it to refuse metadata that is older than the packs, or is
 * another node's. Such metadata does not know the packs' chunks, so collection would take them for
 * orphans.
 *
 * Invariants: The watermark never names an entry that the log could lose. Removing the file waives
 * the check.
 *
 * Threads: One thread at a time may call these functions. */
#pragma once

#include "src/node/folder/data_folder.h"

/* Sets *log_index to 0 if the file does not exist. Fails if the file is another node's. */
MUST_USE bool log_watermark_read(const struct data_folder *folder, uint64_t *log_index,
                                 struct error *err);
MUST_USE bool log_watermark_write(const struct data_folder *folder, uint64_t log_index,
                                  struct error *err);
MUST_USE bool log_watermark_remove(const struct data_folder *folder, struct error *err);
