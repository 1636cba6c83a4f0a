/* providers.h finds the OpenID provider that has issued a token.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/iam/users/entity.h"

/* A provider is named by its URL without the scheme. */
struct slice provider_stored_name(struct arena *arena, struct slice account, struct slice url);
/* Finds the account's provider of this issuer, with or without a last slash. It does not fail if
 * there is none. */
MUST_USE bool provider_find(struct snapshot *snapshot, struct slice account, struct slice issuer,
                            struct arena *arena, struct entity *out, struct error *err);
/* Returns the thumbprints as a name list. */
struct slice provider_thumbprints(struct arena *arena, const struct provider_record *provider);
