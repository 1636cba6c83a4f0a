/* key_set.h reads a provider's JSON Web Key Set (RFC 7517), and verifies signatures with its keys
 * through libjose.
 *
 * Invariants: A key set is a JSON array of public keys that are fit to verify: RSA of 2048 to 8192
 * bits, or a point on a NIST curve. It never changes once it is read.
 *
 * Threads: Any number of threads may verify with one key set. */
#pragma once

#include "src/iam/oidc/jwt.h"

enum {
    KEY_SET_KEYS_MAX = 100,
    KEY_SET_RSA_BITS_MIN = 2048,
    KEY_SET_RSA_BITS_MAX = 8192,
};

/* Leaves out the keys that are not fit, which may be all: a provider can withdraw its last key.
 * The caller owns *out. Fails with ERR_PROVIDER_FAILS. */
MUST_USE bool key_set_read(const json_t *document, json_t **out, struct error *err);

/* Fails with ERR_BAD_WEB_TOKEN. */
MUST_USE bool key_set_verify(const json_t *keys, const struct jwt *jwt, struct error *err);
