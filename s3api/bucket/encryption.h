/* encryption.h: the words for encryption that a bucket's default and a write's headers share. */
#pragma once

#include "src/base/error.h"
#include "src/base/slice.h"

/* What S3 has and Talus lacks is refused by name, and what neither has with `malformed`. */
MUST_USE bool encryption_check_method(struct slice method, enum error_code malformed,
                                      struct error *err);
/* `is_enabled` may be absent. */
MUST_USE bool encryption_check_bucket_key(struct slice is_enabled, enum error_code malformed,
                                          struct error *err);
