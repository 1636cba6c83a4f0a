/* segment.h reads and writes one file of the Raft log, for the journal. A segment is a sequence of
 * checksummed frames, one for each sync.
 *
 * Invariants: A frame is written only after the one before it is synced. So only the last frame can
 * have been torn by a power cut, and a bad frame that is followed by a good one is damage. A failed
 * write ends the process.
 *
 * Threads: One thread at a time may write. Any thread may read what has been written. */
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
    uint64_t frames;
    uint64_t size;   /* The end of the last frame. */
    uint64_t filled; /* The end of the zeros that are written ahead of the frames. */
};

/* Lists the numbers of the folder's segments, as uint64_t, in ascending order. */
MUST_USE bool segment_list(const char *folder, GArray **out, struct error *err);
/* The caller frees the path. */
char *segment_path(const char *folder, uint64_t number);
MUST_USE bool segment_open(const char *folder, uint64_t number, bool create, struct segment **out,
                           struct error *err);
void segment_close(struct segment *segment);

/* `offset` is that of the body in the file. */
typedef bool frame_visitor(void *context, struct segment *segment, uint64_t offset,
                           struct slice body, struct error *err);
/* Visits every frame that the disk itself holds, and sets segment->size. It writes nothing. Pass
 * `may_be_torn` for the last segment, which may end in an incomplete frame. */
MUST_USE bool segment_load(struct segment *segment, bool may_be_torn, frame_visitor *visit,
                           void *context, struct error *err);
/* The same for a file that is in memory. The segment needs only its number and its path. */
MUST_USE bool segment_parse(struct segment *segment, struct slice file, bool may_be_torn,
                            frame_visitor *visit, void *context, struct error *err);
/* Durably drops what follows the last frame. */
MUST_USE bool segment_settle(struct segment *segment, struct error *err);

/* Makes `body` the segment's next frame, by putting SEGMENT_FRAME_HEADER bytes in front of it. */
void segment_frame(const struct segment *segment, GString *body);
/* Appends that frame, durably. */
void segment_append(struct segment *segment, struct slice frame);
/* The same for a file on any disk, where a failure may be no more than an error. */
MUST_USE bool segment_try_append(struct segment *segment, struct slice frame, struct error *err);
