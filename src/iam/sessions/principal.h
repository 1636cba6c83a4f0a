/* principal.h describes a caller as IAM, STS and the conditions of policies know it.
 *
 * Threads: These functions keep no state, so any thread may call them. Their results live as long
 * as the arena and the principal. */
#pragma once

#include "src/iam/access/context_keys.h"
#include "src/iam/entities/directory.h"
#include "src/iam/users/user.h"

static inline bool principal_is_role(const struct principal *principal) {
    return principal->session && principal->session->role.len;
}

/* The account whose entities the caller sees. */
struct account principal_account(const struct principal *principal, struct arena *arena);
/* These two return what GetCallerIdentity shows. */
struct slice principal_arn(const struct principal *principal, struct arena *arena);
struct slice principal_unique_id(const struct principal *principal, struct arena *arena);
/* Says in a few words which session this is and who began it, or returns an absent slice. */
struct slice principal_session_text(const struct principal *principal, struct arena *arena);

/* Sets the aliases, and the context keys that say who a signed caller is. */
void principal_add_context(const struct principal *principal, struct arena *arena,
                           struct request_context *out);
/* Returns the claims, which are a pair list, under the names that conditions give them. */
struct slice provider_name_claims(struct arena *arena, struct slice provider, struct slice claims);
