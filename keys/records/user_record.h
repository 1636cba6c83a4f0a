/* user_record.h defines the row that describes a user, and the rows that lead to a user from an
 * access key or an email address.
 *
 * Invariants: Decoded slices borrow from the value. Only an access key's record holds a secret.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/schema/user_id.h"
#include "keys/schema/value.h"

/* The fields that format level 2 adds to a user. If all are zero, the user is stored as at format
 * level 1. */
struct user_traits {
    uint64_t serial; /* Together with the name, makes the user's id: see user_id.h. */
    bool cannot_create_buckets;
    bool reuses_name; /* A deleted user had the same name. */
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
    struct slice user; /* The user's name. */
    struct slice secret;
    /* These two are copied from the user's record, so that a request reads only one row. */
    bool is_disabled;
    struct user_traits traits;
};

struct slice key_record_encode(struct arena *arena, const struct key_record *record);
MUST_USE bool key_record_decode(struct slice value, struct key_record *out, struct error *err);

struct slice email_record_encode(struct arena *arena, struct slice user);
MUST_USE bool email_record_decode(struct slice value, struct slice *user, struct error *err);
