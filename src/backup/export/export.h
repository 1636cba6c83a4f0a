/* export.h: writes the current version of every object as a plain file.
 * Invariants: An object that cannot be read is listed and leaves no file, and the rest go on. */
#pragma once

#include "src/object/crypto/cipher.h"
#include "src/object/objects.h"

struct export {
    const struct objects *objects;
    const struct keyring *keys;
    char **buckets; /* If there are any, only these. */
    /* The result. */
    uint64_t exported_buckets;
    uint64_t exported_objects;
    uint64_t exported_bytes;
    uint64_t escaped_objects;
    uint64_t failures; /* Objects, and stretches of metadata, that cannot be read. */
};

/* The folder must be empty or new. It fails only if it cannot write. */
MUST_USE bool export_run(struct export *export, const char *folder, struct error *err);
