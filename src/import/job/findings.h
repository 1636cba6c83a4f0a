/* findings.h gathers what one stretch of a pass has found, until a checkpoint stores it.
 *
 * Invariants: A stretch is at most one page of a listing, which bounds its notes.
 *
 * Threads: Any thread may add to findings. One thread reads them, once all others are done. */
#pragma once

#include <stdatomic.h>

#include "keys/records/remote/import_record.h"

struct findings {
    GMutex lock;
    struct import_tally tally;
    GPtrArray *notes[NOTE_KINDS]; /* Of GBytes, each an encoded note. */
    atomic_bool has_failures;     /* Lifecycle rules could expire what the source keeps. */
};

void findings_init(struct findings *findings);
void findings_release(struct findings *findings);
#define AUTO_FINDINGS AUTO(findings_release) struct findings

void findings_count(struct findings *findings, struct import_tally tally);
/* The format gives the note's reason. */
void findings_note(struct findings *findings, enum note_kind kind, struct import_note note,
                   const char *format, ...) PRINTF(4, 5);
/* Leaves `from` empty. */
void findings_move(struct findings *to, struct findings *from);
void tally_add(struct import_tally *sum, const struct import_tally *more);
