/* etag_seal.h encrypts the stored MD5 of an SSE-S3 object, to hide it from anyone who has a disk
 * but not the master key.
 *
 * Invariants: A sealed MD5 contains its salt, so the master key alone can open it, wherever it has
 * been copied to. A wrong key never yields an MD5.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/crypto/cipher.h"

/* The cipher must use the master key. */
struct checksum etag_seal(const struct cipher *cipher, const struct checksum *md5);
/* Seals 16 bytes that belong to no object, and so have no cipher. */
struct checksum etag_seal_with_salt(const struct master_key *key,
                                    const uint8_t salt[CIPHER_SALT_BYTES],
                                    const struct checksum *md5);
/* Opens a sealed MD5 in place, and leaves an unsealed one as it is. Fails with ERR_INTERNAL if the
 * key is absent or wrong. */
MUST_USE bool etag_unseal(struct vault *vault, struct checksum *md5, struct error *err);
/* Opens a sealed MD5 without checking its tag, so the cipher must be known to be the object's. */
struct checksum etag_unseal_with(const struct cipher *cipher, const struct checksum *sealed);

/* These two convert a part's digests between what a client is shown and what is stored, as
 * cipher_mask and cipher_unmask do. Under SSE-S3 a part's checksums are masked exactly if its own
 * MD5 is sealed, since the parts of format level 1 are sealed a few at a time. */
void part_digests_mask(const struct cipher *cipher, struct part_record *part);
void part_digests_unmask(const struct cipher *cipher, struct part_record *part);
