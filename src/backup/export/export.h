/* export.h writes the current version of every object as a plain file, for `talus export`.
 *
 * Invariants: An object that cannot be read is listed as failed and leaves no file, and the export
 * goes on.
 *
 * Threads: An export runs on the caller's thread. */
#pragma once

#include "src/object/crypto/cipher.h"
#include "src/object/objects.h"

struct export {
    const struct objects *objects;
    const struct keyring *keys;
    char **buckets; /* Ends with NULL. If it is empty, all buckets are exported. */
    /* export_run fills in the fields below. */
    uint64_t exported_buckets;
    uint64_t exported_objects;
    uint64_t exported_bytes;
    uint64_t escaped_objects;
    uint64_t failures; /* Objects, and stretches of metadata, that cannot be read. */
};

/* The folder must be empty or new. Damaged objects only add to `failures`: the call fails if it
 * cannot write, or if a named bucket is not found. */
MUST_USE bool export_run(struct export *export, const char *folder, struct error *err);
