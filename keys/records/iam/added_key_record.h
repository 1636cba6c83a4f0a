/* added_key_record.h encodes the row that makes an access key one of a user's added keys.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/schema/value.h"

/* These numbers are stored. */
enum key_origin {
    KEY_GIVEN = 0,       /* By the operator, or by a caller whom a policy allows it. */
    KEY_OWN = 1,         /* Its user has made it in the console, with no such policy. */
    KEY_OWN_EARLIER = 2, /* The same, before a rotation that keeps the old pair. */
};

struct slice added_key_record_encode(struct arena *arena, enum key_origin origin);
MUST_USE bool added_key_record_decode(struct slice value, enum key_origin *out, struct error *err);
