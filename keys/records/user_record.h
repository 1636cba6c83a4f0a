/* user_record.h defines the row that describes a user, and the rows that lead to a user from an
 * access key or an email address. It also defines the rows of groups and of identity policies.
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
    /* The user has only the rights that the operator gives it. Bucket policies and ACLs allow it
     * nothing, and the buckets that it creates are root's. */
    bool is_confined;
    /* The next two are only in the user's own record. The first marks a user that was created
     * through IAM, or a role: it has no rights of its own, and what it creates is its account's. */
    bool is_member;
    uint64_t account; /* The number of the account that the user holds, or 0. */
};

/* What IAM keeps about a user, a group, a role, a managed policy or a provider. */
struct profile {
    struct slice path; /* Empty for "/". */
    struct slice description;
    struct slice tags;     /* A pair list. */
    uint64_t first_serial; /* 0 unless it has had another, before it was renamed. */
};

void profile_put(GString *out, const struct profile *profile);
void profile_take(struct cursor *cursor, struct profile *out);

/* The policies of a user, a group or a role. The first two are name lists. */
struct policy_set {
    struct slice attached; /* Managed policies. */
    struct slice inlined;  /* Policies of its own. */
    struct slice boundary; /* The name of the managed policy that limits it, or empty. */
};

/* These leave out the boundary, which a group cannot have. */
void policy_set_put(GString *out, const struct policy_set *set);
void policy_set_take(struct cursor *cursor, struct policy_set *out);

struct user_record {
    uint64_t created_ms;
    bool is_disabled;
    struct slice email;          /* As it was given, or empty. */
    struct slice access_key;     /* Empty if the user has no main pair. */
    struct slice old_access_key; /* Empty unless a rotation has kept it. */
    struct user_traits traits;
    bool is_imported;
    struct slice groups; /* A name list. */
    struct policy_set policies;
    struct slice account_holder; /* Its name, for a member of another account than root's. */
    struct profile profile;
};

/* Whether a request of the user needs more of its record than its keys' rows hold. */
bool user_record_is_needed(const struct user_record *record);
struct slice user_record_encode(struct arena *arena, const struct user_record *record);
MUST_USE bool user_record_decode(struct slice value, struct user_record *out, struct error *err);

/* What holds for one access key, and not for its user's others. */
struct key_terms {
    bool is_disabled;
    bool is_imported;
    bool has_policy;
    uint64_t expires_ms; /* 0 for never. */
    struct slice description;
    uint64_t created_ms; /* 0 if the key is as old as its user, or is of format 1. */
};

struct key_record {
    struct slice user;   /* The user's name. */
    struct slice secret; /* It may be sealed: see src/object/crypto/secret.h. */
    /* These three follow from the user's record, so that a request reads only one row. */
    bool is_disabled;
    struct user_traits traits;
    bool needs_user_record; /* See user_record_is_needed. */
    struct key_terms terms;
};

struct slice key_record_encode(struct arena *arena, const struct key_record *record);
MUST_USE bool key_record_decode(struct slice value, struct key_record *out, struct error *err);

struct slice email_record_encode(struct arena *arena, struct slice user);
MUST_USE bool email_record_decode(struct slice value, struct slice *user, struct error *err);

struct group_record {
    uint64_t serial;
    uint64_t created_ms;
    bool is_imported;
    uint64_t members; /* How many users' records name the group. */
    struct policy_set policies;
    struct profile profile;
};

struct slice group_record_encode(struct arena *arena, const struct group_record *record);
MUST_USE bool group_record_decode(struct slice value, struct group_record *out, struct error *err);

/* Whose meaning a policy's text has. These numbers are stored. */
enum policy_dialect {
    DIALECT_AWS = 0,
    DIALECT_MINIO = 1,
    DIALECT_MINIO_KEY = 2, /* The policy of a service account. */
};

struct policy_record {
    uint64_t serial; /* 0 unless the policy is managed. */
    uint64_t created_ms;
    uint64_t updated_ms;
    uint64_t attachments; /* How many users, groups and roles have the managed policy. */
    enum policy_dialect dialect;
    struct slice text;
    uint64_t version; /* Of this text, counted from 0. */
    /* The rest is only for a managed policy. */
    uint64_t last_version;
    struct slice other_versions; /* A name list of the ids of all but the default one. */
    uint64_t boundaries;         /* How many users and roles it is the boundary of. */
    struct profile profile;
};

struct slice policy_record_encode(struct arena *arena, const struct policy_record *record);
MUST_USE bool policy_record_decode(struct slice value, struct policy_record *out,
                                   struct error *err);
