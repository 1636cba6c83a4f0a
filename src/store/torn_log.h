/* torn_log.h truncates LevelDB's write-ahead logs at their first damaged record, before LevelDB
 * opens them.
 *
 * A power cut or a failed sync can keep a log's length but lose some of its pages. LevelDB would
 * refuse such a log, or take the zeros for padding and go on with later batches. Truncating leaves
 * a prefix of the batches, and the Raft log or the packs supply the rest. LevelDB's MANIFEST is
 * truncated too, if its last edit is half written and LevelDB has not acted on it.
 *
 * Invariants: The bytes that are cut off are kept in a file "cut-*", because the damage could be
 * bit rot rather than a torn write. They stay until the next store_expunge.
 *
 * Threads: Call torn_log_cut from one thread, while the store is closed. */
#pragma once

#include "src/base/error.h"

MUST_USE bool torn_log_cut(const char *folder, struct error *err);
/* Deletes the files "cut-*". The store may be open. */
MUST_USE bool torn_log_delete_cuts(const char *folder, struct error *err);
