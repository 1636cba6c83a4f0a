/* policy.h: a bucket's policy, parsed, and what it says of one request.
 * Invariants: Whatever parses is understood whole: nothing in it is skipped. */
#pragma once

#include "src/iam/access/action.h"
#include "src/iam/access/condition.h"

enum {
    POLICY_BYTES_MAX = 20 * 1024
};

enum access_decision {
    ACCESS_IMPLICIT_DENY, /* Nothing allows it. */
    ACCESS_ALLOW,
    ACCESS_EXPLICIT_DENY, /* By a statement. */
    ACCESS_TOO_COSTLY,    /* The matcher ran out of steps. */
};

struct principals {
    bool is_negated;
    bool has_everyone;
    struct slice *users;
    size_t count;
};

struct resources {
    bool is_negated;
    struct pattern *patterns; /* Of BUCKET or BUCKET/KEY. */
    size_t count;
};

struct statement {
    bool denies;
    struct principals principals;
    action_set actions;
    struct resources resources;
    struct condition *conditions;
    size_t condition_count;
};

struct policy {
    struct slice bucket;
    struct statement *statements;
    size_t count;
    bool is_public;           /* It allows something to callers that it does not name. */
    uint64_t request_context; /* Of CONTEXT_BIT: those that its conditions ask for. */
    uint64_t last_serial;     /* These two are as in serial_is_meant. */
    struct slice barred;
};

/* Fails with ERR_MALFORMED_POLICY, naming the cause. *out lives as long as the arena. */
MUST_USE bool policy_parse(struct slice text, struct slice bucket, struct arena *arena,
                           const struct policy **out, struct error *err);
/* Of two texts that parse. Sets an entry for each of the new one's statements, to whether the old
 * one has it too. False if the two are the same policy. */
bool policy_compare(struct slice old_text, struct slice new_text, bool *is_carried);
/* The caller is the matcher's user. For an action on a key, an absent key asks whether some key
 * could be allowed. */
enum access_decision policy_judge(const struct policy *policy, struct matcher *matcher,
                                  enum action action, struct slice key,
                                  const struct request_context *request_context);
