/* mirror_read.h reads a record from the mirrors of its pack.
 *
 * Invariants: A mirror that is found to lack a live record that another has stops counting as a
 * copy, so its pack is healed. A drive that is away, or a lack of file descriptors, is no evidence
 * of damage.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "src/pack/mirror_table.h"
#include "src/pack/pack.h"

/* As pack_read, from the first mirror that has the record intact. Fails with ERR_CORRUPT only if
 * every mirror was read, and otherwise with ERR_UNAVAILABLE. */
MUST_USE bool mirror_read(struct mirror_table *table, struct pack_reader *reader,
                          struct pack_range range, const struct sha256 *sha, struct record *out,
                          struct error *err);

/* A mirror that could not be read is in neither mask. */
struct mirror_survey {
    drive_mask intact;
    drive_mask damaged;
};

enum survey_depth {
    SURVEY_CRC,
    SURVEY_DISK_AND_SHA, /* It bypasses the page cache, and checks the SHA-256 too. */
};

/* Reads the record from each of these drives. */
struct mirror_survey mirror_read_survey(struct mirror_table *table, drive_mask drives,
                                        struct pack_range range, const struct sha256 *sha,
                                        enum survey_depth depth);
