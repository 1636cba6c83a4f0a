/* stray_extent.h looks into the file of an extent that has no row, when this node has not seen the
 * row being deleted. Such a file is mostly what a crash has left. But if the metadata was put back
 * to an earlier state, it may have the only copy of chunks that the metadata still needs.
 *
 * Invariants: A needed chunk that may be nowhere else is written to this node's packs, from where
 * repair and repack take it on. A file with parts that cannot be read is never called unneeded.
 *
 * Threads: Any thread may call this function. */
#pragma once

#include "gc/pass/collector.h"

/* On success the file has nothing that is needed and found only there. */
MUST_USE bool stray_extent_rescue(struct collector *collector, uint64_t id, struct error *err);
