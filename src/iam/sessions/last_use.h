/* last_use.h records when each access key and each role was last used. A request only leaves a note
 * in memory, and a worker commits the notes.
 *
 * Invariants: A key or a role costs at most one write in LAST_USE_PRECISION_MS, so what is recorded
 * can be that much too early. A note that cannot be committed is dropped, and the next request
 * leaves another.
 *
 * Threads: Any thread may leave a note, which never blocks on the log. */
#pragma once

#include "src/iam/users/user.h"

enum {
    LAST_USE_PRECISION_MS = 15 * MINUTE_MS
};

/* These numbers are stored. */
enum aws_service {
    SERVICE_S3 = 0,
    SERVICE_IAM = 1,
    SERVICE_STS = 2,
};

/* Returns "s3", "iam" or "sts". */
const char *aws_service_name(enum aws_service service);

struct last_uses;

/* `objects` need not be open before the first note. */
struct last_uses *last_uses_start(const struct objects *objects);
/* Accepts NULL. */
void last_uses_stop(struct last_uses *uses);
/* Notes a request whose signature was right. Accepts NULL for `uses`. */
void last_uses_note(struct last_uses *uses, const struct principal *principal,
                    struct slice access_key, enum aws_service service);

struct last_use {
    uint64_t at_ms; /* 0 if none is recorded. */
    enum aws_service service;
};

/* `kind` is LAST_USE_OF_KEY or LAST_USE_OF_ROLE. */
MUST_USE bool last_use_find(struct snapshot *snapshot, struct slice kind, struct slice name,
                            struct last_use *out, struct error *err);
