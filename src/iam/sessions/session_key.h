/* session_key.h keeps the one replicated secret from which all sessions are made.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/crypto/box.h"
#include "src/object/objects.h"

#define SESSION_KEY_ROW SLICE("!cluster|session-key")

struct session_key {
    struct box_key for_tokens;
    struct sha256 for_secrets;
};

/* *out is set only if *exists is. */
MUST_USE bool session_key_find(struct vault *vault, struct snapshot *snapshot,
                               struct session_key *out, bool *exists, struct error *err);
/* Makes the key if the store has none. That needs format level 2. */
MUST_USE bool session_key_ensure(const struct objects *objects, struct session_key *out,
                                 struct error *err);
/* Deletes the key, which ends every session. */
MUST_USE bool session_key_discard(const struct objects *objects, struct error *err);

/* The row holds the secret as secret.h stores it. */
struct slice session_key_encode(struct arena *arena, struct slice stored);
MUST_USE bool session_key_decode(struct slice value, struct slice *stored, struct error *err);
