/* encryption.h validates the encryption settings that appear both in a bucket's default encryption
 * and in the headers of a write.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/base/error.h"
#include "src/base/slice.h"

/* Accepts only AES256. A method that S3 has and Talus lacks fails with ERR_NOT_IMPLEMENTED, and an
 * unknown method fails with the code `malformed`. */
MUST_USE bool encryption_check_method(struct slice method, enum error_code malformed,
                                      struct error *err);
/* Accepts only "false" or an absent value, since bucket keys belong to KMS. */
MUST_USE bool encryption_check_bucket_key(struct slice is_enabled, enum error_code malformed,
                                          struct error *err);
