/* session.h issues temporary keys, and finds out who a request with such keys is from. A session
 * is stored nowhere: its token holds it, sealed under one replicated key.
 *
 * Invariants: Each request reads the session's role, user, key and policies anew, so a session ends
 * or changes with them. Its secret also depends on the secret of the key that began it, so the
 * metadata alone cannot yield a session of root.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/iam/users/user.h"
#include "src/iam/users/user_keys.h"

enum {
    /* A token is a third longer, and still fits the header line of common proxies. */
    SESSION_BYTES_MAX = 5000
};

struct temporary_keys {
    struct key_pair pair;
    struct slice token;
};

/* Gives the session its access key. `source_secret` is absent for a web token's session. Only the
 * first session of a store writes anything. *out lives as long as the arena. */
MUST_USE bool session_issue(const struct objects *objects, struct session *session,
                            struct slice source_secret, struct arena *arena,
                            struct temporary_keys *out, struct error *err);

struct key_search {
    const struct objects *objects;
    struct snapshot *snapshot;
    struct key_pair root;
    struct arena *arena;
};

/* Finds the holder of a lasting key, which may be root's, or with a token that of a session. Fails
 * with ERR_BAD_ACCESS_KEY, ERR_INVALID_TOKEN or ERR_EXPIRED_TOKEN. */
MUST_USE bool session_find_holder(const struct key_search *search, struct slice access_key,
                                  struct slice token, struct key_holder *out, struct error *err);
