/* copy_log.h copies, verifies and measures the segments of a metadata copy. They have the names and
 * the bytes of those in the data folder's raft/.
 *
 * Invariants: A segment is verified before it is copied, in either direction. One is in memory at a
 * time.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "raft/log/journal.h"
#include "src/drive/drive.h"
#include "src/node/copies/log_position.h"

/* Where a log's files end. */
struct log_tail {
    uint64_t first_segment;
    struct log_position end;
    uint64_t size; /* Of the frames in the segment of `end`. */
    /* The end without the last frame. The folders are written in parallel, so a crash can leave
     * that frame in some of them only. */
    struct log_position confirmed;
    uint64_t last_frame_offset;
};

/* Reads the tail of the copy on `drive`, or if that is NULL, of the log in the folder `raft`. */
MUST_USE bool copy_log_read_tail(struct drive *drive, const char *raft, uint64_t era,
                                 struct log_tail *out, struct error *err);
struct journal_span log_tail_span(const struct log_tail *tail);

/* Verifies one segment of the span, and returns the span's frames in it. `out` may be NULL. */
MUST_USE bool copy_log_read(struct drive *drive, struct journal_span span, uint64_t number,
                            GBytes **out, struct error *err);
/* Gives the copy the span's segments from number `from` on, and removes those outside the span. A
 * segment that the log has dropped meanwhile is left out. Adds their size to *bytes. */
MUST_USE bool copy_log_update(struct drive *drive, const char *raft, struct journal_span span,
                              uint64_t from, uint64_t *bytes, struct error *err);
