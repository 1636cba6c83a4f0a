/* copy.h brings one version from the source: it reads it, verifies it and commits it together with
 * its row in the ledger.
 *
 * Invariants: Bytes are committed only if they match the source's ETag or checksum, or, where those
 * are no digest of the bytes, a second read. What the source has encrypted is encrypted here.
 *
 * Threads: One thread uses a copy. The threads that fetch its parts only read it. */
#pragma once

#include "src/import/source/version.h"
#include "src/import/version/ledger.h"
#include "src/object/version/original.h"

struct version_copy {
    struct import_link *link;
    struct bucket bucket;
    struct source_version source;
    uint64_t ceiling; /* See placement.h. */
    bool is_fresh;    /* The entry was listed while its key was locked. */
    /* Zero the rest. */
    struct ledger_record record; /* The result. */
    struct arena arena;
    struct source_description description;
    struct cipher cipher;
    bool has_etag; /* Talus can keep the source's. */
    struct original original;
    uint64_t flags; /* Those of the ledger that are known before the commit. */
    counter_t received_bytes;
};

/* Tries once. Fails with ERR_VERSION_EXISTS if the ledger no longer asks for the version. */
MUST_USE bool copy_version(struct version_copy *copy, struct error *err);

/* The rest is for copy_parts.c. */

/* Chooses the cipher, once the description is there. */
MUST_USE bool copy_prepare(struct version_copy *copy, struct error *err);
/* Adds bytes that have arrived to the run's progress, until the copy ends. */
void copy_count(struct version_copy *copy, size_t len);

struct evidence {
    bool matches_etag;
    bool matches_checksum;
    bool is_checksum_comparable; /* A checksum of parts is not, if the parts are unknown. */
};

/* Fails with ERR_BAD_DIGEST, or says whether only a second read can verify the bytes. */
MUST_USE bool copy_weigh(struct version_copy *copy, struct evidence evidence,
                         bool *needs_second_read, struct error *err);
MUST_USE bool copy_read_again(struct import_link *link, const struct version_copy *copy,
                              uint64_t start, uint64_t size, const struct checksum *md5,
                              struct error *err);
MUST_USE bool copy_in_parts(struct version_copy *copy, struct error *err);
/* Aborts the multipart uploads that earlier runners of this import have left open. */
MUST_USE bool copy_abort_leftovers(const struct objects *objects, struct slice remote,
                                   struct error *err);
