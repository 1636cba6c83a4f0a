/* entity.h reads, lists and writes users, groups, roles, managed policies and OpenID providers
 * through one type, for the code that treats them alike. IAM calls them entities.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/iam/role_record.h"
#include "src/iam/access/account.h"
#include "src/iam/users/policy_rows.h"

enum entity_kind {
    ENTITY_USER,
    ENTITY_GROUP,
    ENTITY_ROLE,
    ENTITY_POLICY,
    ENTITY_PROVIDER,
    ENTITY_KINDS
};

struct entity_type {
    const char *noun; /* In a message. */
    const char *plural;
    const char *arn_type; /* What follows the account in its ARN. */
    const char *id_prefix;
    enum family family;
    enum holder_kind holder_kind; /* HOLDER_NONE if it has no policies. */
    unsigned count_max;           /* In all accounts together. */
};

extern const struct entity_type entity_types[ENTITY_KINDS];

struct entity {
    enum entity_kind kind;
    struct slice name; /* As it is stored: see account.h. */
    bool exists;       /* If not, the record is zeroed. */
    union {
        struct user_record user;
        struct group_record group;
        struct role_record role;
        struct policy_record policy;
        struct provider_record provider;
    };
};

/* The fields that every kind has, in the entity's own record. */
struct entity_fields {
    uint64_t *serial;
    uint64_t *created_ms;
    struct profile *profile;
    struct policy_set *policies; /* NULL for a policy and a provider. */
};

struct entity_fields entity_fields(struct entity *entity);
struct holder entity_as_holder(const struct entity *entity);
struct slice entity_key(struct arena *arena, enum entity_kind kind, struct slice name);

/* The path is empty for "/". */
struct slice entity_arn(struct arena *arena, enum entity_kind kind, struct slice name,
                        struct slice path);
struct slice entity_own_arn(struct arena *arena, struct entity *entity);
/* Returns the id that IAM shows, such as AROA0000000000000001F. */
struct slice entity_unique_id(struct arena *arena, enum entity_kind kind, uint64_t serial,
                              const struct profile *profile);

/* Neither fails if there is no such entity. entity_read makes the commit depend on the row. */
MUST_USE bool entity_get(struct snapshot *snapshot, enum entity_kind kind, struct slice name,
                         struct arena *arena, struct entity *out, struct error *err);
MUST_USE bool entity_read(struct decision *decision, enum entity_kind kind, struct slice name,
                          struct entity *out, struct error *err);
/* Fails with ERR_NO_SUCH_USER unless the entity exists. */
MUST_USE bool entity_require(const struct entity *entity, struct error *err);
/* For a user, it must come before any change of a key, as user_write_with_keys must. */
MUST_USE bool entity_write(struct decision *decision, const struct entity *entity,
                           struct error *err);

/* Sets *out to a GArray of the stored names, as slices, in byte order. It lives as long as the
 * arena. An absent account stands for all accounts. Built-in policies are left out. */
MUST_USE bool entity_list(struct snapshot *snapshot, enum entity_kind kind, struct slice account,
                          struct arena *arena, GArray **out, struct error *err);
