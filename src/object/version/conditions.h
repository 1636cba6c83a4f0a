/* conditions.h formats ETags and evaluates the conditions that a client can put on an object, such
 * as If-Match and If-Modified-Since. It does no I/O.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/object_record.h"

struct etag {
    char text[sizeof "\"-65535\"" + 2 * (size_t)MD5_DIGEST_LENGTH];
};

/* Returns the ETag, with its quotes. The MD5 must not be sealed. */
struct etag etag_of(const struct fingerprint *fingerprint);
/* `text` may lack the quotes. */
bool etag_matches(const struct fingerprint *fingerprint, struct slice text);

struct since {
    bool given;
    uint64_t unix_ms;
};

/* A zeroed struct has no conditions. */
struct conditions {
    struct slice if_match; /* Each is "*" or a list of ETags. */
    struct slice if_none_match;
    struct since if_modified_since;
    struct since if_unmodified_since;
    /* The date and the size below are for deletes. */
    struct since if_modified_at;
    bool has_size;
    uint64_t if_size;
};

/* Whether the conditions test the object's ETag, date or size, and not only whether it exists. */
bool conditions_test_metadata(const struct conditions *conditions);
/* Whether the conditions name an ETag. If so, the manifest that they are evaluated on must not have
 * a sealed MD5. */
bool conditions_name_etag(const struct conditions *conditions);

enum condition_result {
    CONDITIONS_HOLD,
    CONDITIONS_NOT_MODIFIED,
    CONDITIONS_FAIL,
};

enum condition_result conditions_evaluate(const struct conditions *conditions,
                                          const struct manifest *manifest);
/* Fails unless the conditions hold. It is for a write, or a copy's source. `manifest` is NULL if
 * there is no object. */
MUST_USE bool conditions_require(const struct conditions *conditions,
                                 const struct manifest *manifest, struct error *err);
