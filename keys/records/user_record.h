/* user_record.h: a user, and the rows by which its access keys and its address lead to it.
 * Invariants: Decoded slices borrow from the value. Only an access key's record holds a secret. */
#pragma once

#include "keys/schema/user_id.h"
#include "keys/schema/value.h"

/* What format 2 adds to a user. Zeroed, it is one of format 1, and is stored as such. */
struct user_traits {
    uint64_t serial; /* With the name, it makes the id. */
    bool cannot_create_buckets;
    bool reuses_name; /* A user that was deleted had it. */
};

struct user_record {
    uint64_t created_ms;
    bool is_disabled;
    struct slice email; /* As it was given, or empty. */
    struct slice access_key;
    struct slice old_access_key; /* Empty unless a rotation has kept it. */
    struct user_traits traits;
};

struct slice user_record_encode(struct arena *arena, const struct user_record *record);
MUST_USE bool user_record_decode(struct slice value, struct user_record *out, struct error *err);

struct key_record {
    struct slice user; /* The name. */
    struct slice secret;
    /* These two are copies of its user's, so that a request reads one row. */
    bool is_disabled;
    struct user_traits traits;
};

struct slice key_record_encode(struct arena *arena, const struct key_record *record);
MUST_USE bool key_record_decode(struct slice value, struct key_record *out, struct error *err);

struct slice email_record_encode(struct arena *arena, struct slice user);
MUST_USE bool email_record_decode(struct slice value, struct slice *user, struct error *err);
