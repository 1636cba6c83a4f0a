/* segment.h: one file of the Raft log: checksummed frames, one for each sync.
 * Invariants: A frame is written only after the one before it is synced. So a bad frame with a
 *             good one after it is damage, and only the last can have been torn by a power cut.
 *             A failed write ends the process.
 * Threads:    One writer. Any thread may read what is written. */
#pragma once

#include "src/base/error.h"
#include "src/base/slice.h"

enum {
    SEGMENT_FRAME_HEADER = 12
};

struct segment {
    uint64_t number;
    char *path;
    int fd;
    uint64_t size;   /* The end of the last frame. */
    uint64_t filled; /* The end of the zeros after it. */
};

/* Their numbers, as uint64_t, in ascending order. */
MUST_USE bool segment_list(const char *folder, GArray **out, struct error *err);
MUST_USE bool segment_open(const char *folder, uint64_t number, bool create, struct segment **out,
                           struct error *err);
void segment_close(struct segment *segment);

/* `offset` is that of the body in the file. */
typedef bool frame_visitor(void *context, struct segment *segment, uint64_t offset,
                           struct slice body, struct error *err);
/* Visits every frame that the disk itself holds, and sets the size. It writes nothing. */
MUST_USE bool segment_load(struct segment *segment, bool may_be_torn, frame_visitor *visit,
                           void *context, struct error *err);
/* Durably drops what follows the last frame. */
MUST_USE bool segment_settle(struct segment *segment, struct error *err);

/* Takes the body over. It lands at size + SEGMENT_FRAME_HEADER, and is durable on return. */
void segment_append(struct segment *segment, GString *body);
