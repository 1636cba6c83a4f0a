/* put.h stores a whole object. Call put_begin, give the bytes to the attempt that it returns, and
 * pass put_publish to attempt_finish.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/version/update.h"
#include "src/object/write/attempt.h"

/* Checks the conditions early, to spare the client an upload that cannot succeed; put_publish
 * checks them again. The bucket, the key and the cipher must outlive the attempt; the view need
 * not. */
MUST_USE bool put_begin(const struct read_view *view, const struct bucket *bucket, struct slice key,
                        const struct conditions *conditions, const struct cipher *cipher,
                        uint64_t expected_bytes, struct attempt **out, struct error *err);

struct put {
    const struct conditions *conditions;
    struct fingerprint fingerprint; /* Of the plain bytes. */
    struct attributes attributes;   /* The encryption is taken from the attempt. */
    struct cause cause;
    struct original *original; /* NULL unless the version comes from another server. */

    /* The result. */
    struct manifest manifest;
    enum versioning versioning; /* The bucket's. */
};

/* A publish_attempt_fn whose context is a struct put. */
MUST_USE bool put_publish(struct decision *decision, const struct attempt_result *result,
                          void *context, struct error *err);
