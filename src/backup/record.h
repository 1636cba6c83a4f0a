/* record.h encodes a backup's record, the small file that names the chunks of its metadata. A
 * backup exists once its record does.
 *
 * Invariants: The record of a store at format level 1 has format 1. Any other record names the
 * store's level, so that a build that is too old refuses it.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include <inttypes.h>

#include "keys/schema/format.h"
#include "keys/schema/value.h"

#define BACKUP_ID_FORMAT "%08" PRIx64

/* A zeroed backup is empty. */
struct backup {
    uint64_t id; /* One above the previous id. Only the file's name stores it. */
    uint64_t taken_ms;
    uint64_t missing_bytes; /* The bytes that no node could supply. */
    GArray *state;          /* The struct sha256 of each chunk of its metadata. */
    enum format_level format;
};

void backup_release(struct backup *backup);
#define AUTO_BACKUP AUTO(backup_release) struct backup

struct slice backup_encode(struct arena *arena, const struct backup *backup);
/* Fails with ERR_CORRUPT or ERR_NEWER_FORMAT. */
MUST_USE bool backup_decode(struct slice content, struct backup *out, struct error *err);
/* Sets the format to a level that was read from a file or a row. Fails with ERR_NEWER_FORMAT if
 * this build cannot read that level. */
MUST_USE bool backup_set_format(struct backup *backup, uint64_t level, struct error *err);
