/* public_bucket.h says whether a bucket is open to callers that it does not name.
 *
 * Threads: This function keeps no state, so any thread may call it. */
#pragma once

#include "src/object/bucket.h"

/* Whether its policy or its ACL is public, and its public access block does not hold that back. A
 * policy that cannot be read counts as public, since nothing shows that it is not. */
bool bucket_is_open(struct snapshot *snapshot, const struct bucket *bucket);
