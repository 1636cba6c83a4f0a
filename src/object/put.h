/* put.h: storing a whole object. The bytes go through the attempt, between these two calls. */
#pragma once

#include "src/object/attempt.h"
#include "src/object/head.h"

/* Judges the conditions already, to spare the client an upload that cannot succeed. */
MUST_USE bool put_begin(const struct objects *objects, struct object_name name,
                        const struct conditions *conditions, uint64_t expected_bytes,
                        struct arena *arena, struct attempt **out, struct error *err);

struct put {
    const struct conditions *conditions;
    struct manifest manifest; /* The caller sets fingerprint and headers; the commit, the rest. */
};

/* A publish_attempt_fn whose context is a struct put. */
MUST_USE bool put_publish(struct decision *decision, const struct attempt_result *result,
                          void *context, struct error *err);
