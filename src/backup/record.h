/* record.h: the small file that makes a backup exist.
 * Invariants: That of a store at format 1 has format 1. Any other names the store's level, which
 *             makes a build that is too old refuse it. */
#pragma once

#include <inttypes.h>

#include "keys/schema/format.h"
#include "keys/schema/value.h"

#define BACKUP_ID_FORMAT "%08" PRIx64

/* Zeroed, it is empty. */
struct backup {
    uint64_t id; /* Each is one above the last. It is in the file's name alone. */
    uint64_t taken_ms;
    uint64_t missing_bytes; /* What no node could give. */
    GArray *state;          /* The struct sha256 of each chunk of its metadata. */
    enum format_level format;
};

void backup_release(struct backup *backup);
#define AUTO_BACKUP AUTO(backup_release) struct backup

struct slice backup_encode(struct arena *arena, const struct backup *backup);
/* Fails with ERR_CORRUPT or ERR_NEWER_FORMAT. */
MUST_USE bool backup_decode(struct slice content, struct backup *out, struct error *err);
/* Takes the level from a file or a row. Fails with ERR_NEWER_FORMAT. */
MUST_USE bool backup_set_format(struct backup *backup, uint64_t level, struct error *err);
