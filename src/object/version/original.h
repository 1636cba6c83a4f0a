/* original.h adds a version that was first written on another server. It keeps its id, its time
 * and its ETag, and may go below versions that the key has already. Import and replication use it.
 *
 * Invariants: No version is added twice. None is replaced but a null version without a lock, and
 * that only if the caller asks for it. Only a replica gets the bucket's default retention.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/version/head.h"

struct original;

/* Runs in the transaction, which commits only if the key's versions stay as the snapshot has them.
 * It may refuse the version, change `id` and `replaces_null`, and add rows of its own. It runs
 * again if the transaction is retried. The manifest lacks only what `original` gives. */
typedef bool original_check_fn(struct decision *decision, const struct bucket *bucket,
                               const struct manifest *manifest, struct original *original,
                               struct error *err);

struct original {
    struct version_id id; /* With its place. A bucket without versioning takes only "null". */
    uint64_t modified_ms;
    struct checksum md5; /* The ETag, which need not be a digest of the bytes. */
    uint16_t md5_parts;
    bool replaces_null;
    original_check_fn *check; /* May be NULL. */
    void *context;
    /* Replication sets this. The version then belongs to the bucket's owner, has no ACL, and gets
     * the default retention from the time of its arrival. */
    bool is_replica;
    bool lists_ms; /* As in struct manifest. */
};

/* Gives the fingerprint the original's ETag. Accepts NULL, for a version that is new. */
struct fingerprint original_fingerprint(const struct original *original,
                                        struct fingerprint computed);

/* Sets the manifest's id and time, and adds it to the key's history. Fails with ERR_VERSION_EXISTS
 * if the key has a version with that id. object_publish calls it. */
MUST_USE bool original_insert(const struct objects *objects, struct decision *decision,
                              struct change_notice *notice, struct original *original,
                              struct manifest *manifest, struct error *err);
