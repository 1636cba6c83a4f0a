/* state.h turns a snapshot of the replicated metadata into a stream of bytes, and that stream back
 * into rows. A node writes the stream, and a backup stores it.
 *
 * Invariants: The stream leaves out what a new cluster makes for itself: the roster, term, holds,
 * counts, queue, pause and the rows of repack. Unchanged rows give the same bytes, so backups share
 * their chunks. The stream ends with a CRC, so a reader refuses it if it is cut short.
 *
 * Threads: One thread at a time may use a writer or a reader. */
#pragma once

#include "src/store/store.h"

struct state_writer;

/* Takes ownership of the snapshot. */
struct state_writer *state_writer_new(struct snapshot *snapshot);
/* Accepts NULL. */
void state_writer_free(struct state_writer *writer);
/* Writes up to `room` bytes to `out`. Sets *len to 0 at the end of the stream. */
MUST_USE bool state_writer_fill(struct state_writer *writer, char *out, size_t room, size_t *len,
                                struct error *err);

/* `stored` is the value as it is on disk, with its versionstamp. Both slices are valid only during
 * the call. */
typedef bool state_row_fn(struct slice key, struct slice stored, void *context, struct error *err);

/* The caller sets the first two fields, and zeroes the rest. */
struct state_reader {
    state_row_fn *visit;
    void *context;
    GString *unread;
    uint32_t crc;
    bool has_ended;
};

void state_reader_release(struct state_reader *reader);
MUST_USE bool state_reader_feed(struct state_reader *reader, struct slice bytes, struct error *err);
MUST_USE bool state_reader_end(const struct state_reader *reader, struct error *err);
