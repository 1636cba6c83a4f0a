/* version.h reads one version from the source: its bytes, and all that is stored beside them.
 *
 * Invariants: A read succeeds only if it was of the listed ETag, and gave exactly the bytes that
 * were asked for.
 *
 * Threads: One thread at a time may use a link. */
#pragma once

#include "src/base/hash/checksum.h"
#include "src/import/source/listing.h"

struct source_version {
    struct slice bucket;
    bool is_versioned;
    const struct source_entry *entry;
    bool may_be_locked; /* Its bucket has object lock. */
};

struct source_description {
    struct attributes attributes; /* Its tags are absent if source_complete must fetch them. */
    bool is_encrypted;
    struct checksum checksum;
    bool is_checksum_of_parts; /* False also if the source does not say. */
    bool has_unknown_class;
    bool hides_metadata;
};

/* Reads a description from the headers of a reply. It is in the arena. Fails on what Talus would
 * refuse in a PUT. */
MUST_USE bool source_describe(struct slice headers, struct arena *arena,
                              struct source_description *out, struct error *err);
/* The same, for the reply to a HEAD. */
MUST_USE bool source_head(struct remote_link *link, const struct source_version *version,
                          struct arena *arena, struct source_description *out, struct error *err);
/* Fetches the tags if the description lacks them, and fails if the source hides a lock. */
MUST_USE bool source_complete(struct remote_link *link, const struct source_version *version,
                              struct arena *arena, struct source_description *description,
                              struct error *err);
/* Sets *is_denied if the remote's keys may not read this subresource of the version. */
MUST_USE bool source_is_denied(struct remote_link *link, const struct source_version *version,
                               const char *subresource, bool *is_denied, struct error *err);
MUST_USE bool source_read(struct remote_link *link, const struct source_version *version,
                          uint64_t start, uint64_t size, struct remote_sink sink,
                          struct error *err);
/* Sets *is_known to false if the source does not show that part. */
MUST_USE bool source_part_size(struct remote_link *link, const struct source_version *version,
                               unsigned number, uint64_t *size, bool *is_known, struct error *err);
/* Needs only the entry's key and version id. *is_gone is set only if the source says in so many
 * words that it has no such version. */
MUST_USE bool source_confirm_gone(struct remote_link *link, const struct source_version *version,
                                  bool *is_gone, struct error *err);
