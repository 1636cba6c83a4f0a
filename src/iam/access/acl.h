/* acl.h encodes and evaluates the access control lists of buckets and objects.
 *
 * Invariants: An empty stored list gives its owner full control, and gives nobody else anything. A
 * list that cannot be read gives nothing. The numbers of the enums are stored.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/bucket_record.h"

enum {
    ACL_ENTRIES_MAX = 100
};

enum permission {
    PERMISSION_NONE = 0,
    PERMISSION_READ = 1,
    PERMISSION_WRITE = 2,
    PERMISSION_READ_ACP = 3,
    PERMISSION_WRITE_ACP = 4,
    PERMISSION_FULL_CONTROL = 5,
};

enum grantee {
    GRANTEE_USER = 0,
    GRANTEE_EVERYONE = 1,
    GRANTEE_ANY_USER = 2,
};

struct acl_entry {
    enum grantee grantee;
    enum permission permission;
    struct slice user; /* Empty for a group. */
};

struct acl {
    /* A pair list of the request headers that asked for this ACL. Only a multipart upload keeps
     * them, because its later requests are authorized against them. */
    struct slice headers;
    size_t count;
    struct acl_entry entries[ACL_ENTRIES_MAX];
};

/* Stores the entries for groups before those for users. */
struct slice acl_encode(struct arena *arena, const struct acl *acl, struct slice owner);
/* The slices in *out borrow from `stored` and `owner`. */
void acl_decode(struct slice stored, struct slice owner, struct acl *out);

/* `user` is absent for an anonymous caller. */
bool acl_permits(struct slice stored, struct slice user, enum permission permission,
                 bool ignores_groups);
/* Whether the list names a group. */
bool acl_is_public(struct slice stored);
/* Whether the list names a group, or a user other than `user`. */
bool acl_is_shared(struct slice stored, struct slice user);
/* Who owns an object, as listings and ACLs show it. */
struct slice acl_owner_of(const struct bucket_record *bucket, const struct attributes *object);
