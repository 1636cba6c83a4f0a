/* torn_log.h: cuts LevelDB's write-ahead logs at their first damaged record, before it opens them.
 * A power cut or a failed sync can keep a log's length without some of its pages. LevelDB would
 * refuse such a log, or take the zeros for padding and go on with later batches. Cutting leaves a
 * prefix of the batches, and the Raft log or the packs supply the rest. A manifest is cut too, if
 * its last edit is half written and LevelDB has not acted on it.
 * Invariants: What is cut off is kept in a file "cut-*", since it could be rot instead. */
#pragma once

#include "src/base/error.h"

MUST_USE bool torn_log_cut(const char *folder, struct error *err);
