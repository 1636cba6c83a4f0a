/* arn.h parses the ARNs by which policies and requests name identities and resources. The functions
 * that take an error fail with ERR_MALFORMED_POLICY.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/iam/access/account.h"
#include "src/iam/access/pattern.h"

/* The parts of arn:aws:iam::ACCOUNT:TYPE/REST, or of the same with sts. They borrow from it. */
struct iam_arn {
    struct slice service;
    struct slice account; /* As it is written. */
    struct slice type;
    struct slice rest; /* Absent if no slash follows the type. */
    struct slice name; /* What follows the last slash. */
};

MUST_USE bool arn_parse(struct slice text, struct iam_arn *out);
/* Returns the stored name of the user, group, role or policy that the ARN names. */
struct slice arn_stored_name(struct arena *arena, const struct iam_arn *arn);
/* Returns the ARN, which may be a pattern, with its account as account_meant_by reads it. An
 * account with a wildcard or a variable stays, as does any text that is no ARN of IAM or STS. */
struct slice arn_normalize(struct arena *arena, struct slice text);

/* Returns a policy's text with root's account in every ARN of a user. Format 1 ignored that field,
 * so this keeps the meaning of a policy that is older than all accounts. */
struct slice arn_ignore_accounts(struct arena *arena, struct slice policy);

/* Whom one entry of a Principal names. */
struct principal_name {
    /* A user's stored name, ROLE_PREFIX and a role's, or an account's id. */
    struct slice name;
    struct slice session; /* Absent unless it names one session of the role. */
};

/* Reads NAME, arn:aws:iam::NAME:root, or the ARN of a user, a role or a role's session. */
MUST_USE bool arn_read_principal(struct arena *arena, struct slice text, struct principal_name *out,
                                 struct error *err);
/* Parses a resource into a pattern for BUCKET or BUCKET/KEY. Refuses a resource that can match
 * nothing in this bucket, so that a misspelt Deny is noticed. For an identity policy the bucket is
 * absent, and any will do. `flags` is PATTERN_VARIABLES or 0. */
MUST_USE bool arn_read_resource(struct arena *arena, struct slice text, struct slice bucket,
                                unsigned flags, struct pattern *out, struct error *err);
