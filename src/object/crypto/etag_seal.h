/* etag_seal.h: keeps the MD5 of an SSE-S3 object from whoever has a disk but not the master key.
 * Invariants: A sealed MD5 holds its salt, so the master key alone opens it, wherever it has been
 *             copied to. A wrong key never yields an MD5.
 * Threads:    Any. */
#pragma once

#include "src/object/crypto/cipher.h"

/* The cipher must be of the master key. */
struct checksum etag_seal(const struct cipher *cipher, const struct checksum *md5);
/* Opens a sealed MD5 in place, and leaves any other as it is. Fails with ERR_INTERNAL if the key
 * is absent or wrong. */
MUST_USE bool etag_unseal(struct slice master_key, struct checksum *md5, struct error *err);
/* For a cipher that has been proved to be the object's. */
struct checksum etag_unseal_with(const struct cipher *cipher, const struct checksum *sealed);
