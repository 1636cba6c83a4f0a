/* stray_extent.h looks into an extent that has no row, before its shards are unlinked. Such an
 * extent has mostly been replaced, or was never committed. But if what replaced it is lost, or the
 * metadata was put back to an earlier state, it may have the only copy of chunks that are still
 * needed.
 *
 * Invariants: A needed chunk that may be nowhere else is written to this node's packs, from where
 * repair and repack take it on. A file with a needed chunk that cannot be read is never called
 * unneeded. Nor is one with a header that cannot be read, unless it is known to have been replaced,
 * or is cut into shards of which every drive has said that it has too few.
 *
 * Threads: Any thread may call this function. */
#pragma once

#include "gc/pass/collector.h"
#include "src/extent/shard_jobs.h"

/* `file` is any of its shards on this node. On success none of those has anything that is needed
 * and found only there. */
MUST_USE bool stray_extent_rescue(struct collector *collector, const struct local_shard *file,
                                  bool was_replaced, struct error *err);
