/* log_relay.h writes each frame of the log to the drives that have a copy of it, while the journal
 * writes it to the data folder.
 *
 * Invariants: Before a frame counts as stored, each copy has it or has been dropped. A copy that is
 * dropped may have the frame that was then being written, but no later one. So before the first
 * frame that it certainly lacks counts as stored, the witness of every drive names that frame.
 *
 * Threads: Any thread may call these functions. They wait for a frame that is being written. */
#pragma once

#include "raft/log/journal.h"
#include "src/drive/drive_set.h"
#include "src/node/folder/data_folder.h"

struct log_relay {
    const struct drive_set *set;
    const struct data_folder *folder;
    _Atomic drive_mask copies; /* The drives that get the frames. */
    counter_t written_bytes;   /* Of all frames since the start. */

    GMutex
        lock; /* Held while a frame is written. Guards the next fields, and changes of `copies`. */
    struct journal_span span;
    uint64_t resets;
    unsigned frames_to_witness;
    struct drive_call *calls[DRIVE_SLOTS];

    GMutex witness_lock; /* Taken after `lock`. Guards the rest. */
    struct journal_span witnessed_span;
    drive_mask witnesses; /* The drives that have that. */
};

/* The two halves of a journal's tap. Set `span` to what journal_set_tap returns. */
void log_relay_init(struct log_relay *relay, const struct drive_set *set,
                    const struct data_folder *folder);
void log_relay_begin(struct log_relay *relay, const struct journal_frame *frame);
void log_relay_end(struct log_relay *relay, const struct journal_frame *frame);

struct journal_span log_relay_span(struct log_relay *relay);
/* Rises whenever the log stops following from earlier states. All copies are then dropped. */
uint64_t log_relay_resets(struct log_relay *relay);
/* Brings the drive's segments up to date, and gives it every frame from then on. `resets` is from
 * before the copy's state was read. Adds the size of the segments to *bytes. */
MUST_USE bool log_relay_add(struct log_relay *relay, struct drive *drive, uint64_t resets,
                            uint64_t *bytes, struct error *err);
void log_relay_drop(struct log_relay *relay, drive_mask drives);
/* Brings the witness of each sound drive up to date. */
void log_relay_witness(struct log_relay *relay);
