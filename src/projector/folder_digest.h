/* folder_digest.h keeps a folder's digest from giving away the MD5s that are stored sealed. Whoever
 * has the disk could otherwise test a guess of an encrypted object against the digest. So the
 * hashes of such objects are summed apart from the others, and that sum is stored sealed too.
 *
 * Invariants: Counts and sizes are right with any key or none. If an object with a sealed MD5 is
 * added or removed without the right master key, the digest is unknown from then on, until the
 * folder holds no such object.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/folder_record.h"

struct folder_seal {
    struct vault *vault;  /* NULL if this node has no master key. */
    struct slice row_key; /* Salts the seal, so that equal folders look different on disk. */
};

/* Like folder_summary_add, but the object's MD5 may be sealed. */
void folder_digest_add(const struct folder_seal *seal, struct folder_summary *summary,
                       struct slice name, const struct listed *object, int sign);
/* Adds the sealed sum to summary->digest, which then covers every object. Returns false if the
 * digest is unknown, or if the master key is absent or wrong. The result must not be stored. */
MUST_USE bool folder_digest_reveal(const struct folder_seal *seal, struct folder_summary *summary);
