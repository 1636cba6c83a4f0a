/* state.h: the replicated metadata of one moment, as a run of bytes.
 * Invariants: It leaves out what a new cluster makes for itself: members, term, holds, counts,
 *             queue and pause. Unchanged rows give the same bytes, so backups share them.
 *             It ends with a CRC, so one that is cut short is refused. */
#pragma once

#include "src/store/store.h"

struct state_writer;

/* Takes the snapshot over. */
struct state_writer *state_writer_new(struct snapshot *snapshot);
/* Accepts NULL. */
void state_writer_free(struct state_writer *writer);
/* Sets *len to 0 at the end. */
MUST_USE bool state_writer_fill(struct state_writer *writer, char *out, size_t room, size_t *len,
                                struct error *err);

/* The value is as it is stored, with its versionstamp. Both last for the call. */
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
