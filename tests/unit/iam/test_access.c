#include "src/iam/access/access.h"
#include "tests/unit/support/unit.h"

#define ALL_OF(effect, who) \
    "{'Effect':'" effect "','Principal':'" who "','Action':'*','Resource':'*'}"
#define POLICY(statements) "{'Statement':[" statements "]}"
#define ALLOW_BOB POLICY(ALL_OF("Allow", "bob"))
#define ALLOW_ALL POLICY(ALL_OF("Allow", "*"))
#define DENY_ALL POLICY(ALL_OF("Allow", "*") "," ALL_OF("Deny", "*"))

/* clang-format off */
#define EVERYONE(permission) {GRANTEE_EVERYONE, PERMISSION_##permission, {0}}
#define ANY_USER(permission) {GRANTEE_ANY_USER, PERMISSION_##permission, {0}}
#define BOB(permission) {GRANTEE_USER, PERMISSION_##permission, {"bob", 3}}

/* The bucket is ann's. An object exists if it has a writer. */
static const struct row {
    const char *why;
    const char *user;
    enum action action;
    enum access_decision want;
    const char *policy;
    const char *writer;
    const char *initiator;
    enum grant_level grant;
    enum ownership ownership;
    unsigned block;
    struct acl_entry bucket_acl;
    struct acl_entry object_acl;
    struct acl_entry new_acl;
} rows[] = {
    {"no Deny stops root", "root", ACTION_GET_OBJECT, ACCESS_ALLOW, DENY_ALL, .writer = "bob"},
    {"any user makes buckets", "bob", ACTION_CREATE_BUCKET, .want = ACCESS_ALLOW},
    {"anonymous makes none", NULL, ACTION_CREATE_BUCKET, .want = ACCESS_IMPLICIT_DENY},
    {"Deny stops the owner", "ann", ACTION_LIST_BUCKET, ACCESS_EXPLICIT_DENY, .policy = DENY_ALL},
    {"the owner can undo it", "ann", ACTION_DELETE_POLICY, ACCESS_ALLOW, .policy = DENY_ALL},
    {"nobody else can", "bob", ACTION_PUT_POLICY, ACCESS_EXPLICIT_DENY, .policy = DENY_ALL},
    {"Deny beats a grant", "bob", ACTION_LIST_BUCKET, ACCESS_EXPLICIT_DENY, DENY_ALL, .grant = GRANT_READ_WRITE},
    {"Deny beats an ACL", "bob", ACTION_LIST_BUCKET, ACCESS_EXPLICIT_DENY, DENY_ALL, .bucket_acl = BOB(READ)},
    {"a policy names one user", "bob", ACTION_GET_OBJECT, ACCESS_ALLOW, ALLOW_BOB, .writer = "ann"},
    {"and not another", "cat", ACTION_GET_OBJECT, ACCESS_IMPLICIT_DENY, ALLOW_BOB, .writer = "ann"},
    {"a policy cannot share another's object", "bob", ACTION_GET_OBJECT, ACCESS_IMPLICIT_DENY, ALLOW_BOB, .writer = "cat"},
    {"nor can the owner read it", "ann", ACTION_GET_OBJECT, ACCESS_IMPLICIT_DENY, .writer = "cat"},
    {"but may delete it", "ann", ACTION_DELETE_VERSION, ACCESS_ALLOW, .writer = "cat"},
    {"its writer reads it", "cat", ACTION_GET_OBJECT, ACCESS_ALLOW, .writer = "cat"},
    {"but cannot lock it", "cat", ACTION_PUT_RETENTION, ACCESS_IMPLICIT_DENY, .writer = "cat"},
    {"enforcement hands it over", "ann", ACTION_GET_OBJECT, ACCESS_ALLOW, .writer = "cat", .ownership = OWNERSHIP_ENFORCED},
    {"and takes it away", "cat", ACTION_GET_OBJECT, ACCESS_IMPLICIT_DENY, .writer = "cat", .ownership = OWNERSHIP_ENFORCED},
    {"a public object", NULL, ACTION_GET_OBJECT, ACCESS_ALLOW, .writer = "ann", .object_acl = EVERYONE(READ)},
    {"READ is not READ_ACP", NULL, ACTION_GET_OBJECT_ACL, ACCESS_IMPLICIT_DENY, .writer = "ann", .object_acl = EVERYONE(READ)},
    {"enforcement ends ACLs", NULL, ACTION_GET_OBJECT, ACCESS_IMPLICIT_DENY, .writer = "ann", .object_acl = EVERYONE(READ), .ownership = OWNERSHIP_ENFORCED},
    {"a public bucket lists", NULL, ACTION_LIST_BUCKET, ACCESS_ALLOW, .bucket_acl = EVERYONE(READ)},
    {"but opens no object", NULL, ACTION_GET_OBJECT, ACCESS_IMPLICIT_DENY, .writer = "ann", .bucket_acl = EVERYONE(READ)},
    {"anonymous is no user", NULL, ACTION_LIST_BUCKET, ACCESS_IMPLICIT_DENY, .bucket_acl = ANY_USER(READ)},
    {"FULL_CONTROL has no settings", "bob", ACTION_PUT_POLICY, ACCESS_IMPLICIT_DENY, .bucket_acl = BOB(FULL_CONTROL)},
    {"WRITE deletes", "bob", ACTION_DELETE_OBJECT, ACCESS_ALLOW, .bucket_acl = BOB(WRITE)},
    {"but no version", "bob", ACTION_DELETE_VERSION, ACCESS_IMPLICIT_DENY, .bucket_acl = BOB(WRITE)},
    {"WRITE tags a new object", "bob", ACTION_PUT_OBJECT_TAGS, ACCESS_ALLOW, .bucket_acl = BOB(WRITE)},
    {"but no old one", "bob", ACTION_PUT_OBJECT_TAGS, ACCESS_IMPLICIT_DENY, .writer = "ann", .bucket_acl = BOB(WRITE)},
    {"groups can be ignored", "bob", ACTION_LIST_BUCKET, ACCESS_IMPLICIT_DENY, .block = IGNORE_PUBLIC_ACLS, .bucket_acl = ANY_USER(READ)},
    {"users are not", "bob", ACTION_LIST_BUCKET, ACCESS_ALLOW, .block = IGNORE_PUBLIC_ACLS, .bucket_acl = BOB(READ)},
    {"a public policy can be restricted", "bob", ACTION_LIST_BUCKET, ACCESS_IMPLICIT_DENY, ALLOW_ALL, .block = RESTRICT_PUBLIC_BUCKETS},
    {"another is not", "bob", ACTION_LIST_BUCKET, ACCESS_ALLOW, ALLOW_BOB, .block = RESTRICT_PUBLIC_BUCKETS},
    {"an initiator aborts", "bob", ACTION_ABORT_UPLOAD, ACCESS_ALLOW, .initiator = "bob"},
    {"anonymous initiated nothing", NULL, ACTION_ABORT_UPLOAD, ACCESS_IMPLICIT_DENY, .initiator = ""},
    {"a grant reads any writer's object", "bob", ACTION_GET_VERSION, ACCESS_ALLOW, .writer = "cat", .grant = GRANT_READ_ONLY},
    {"read-only does not write", "bob", ACTION_PUT_OBJECT, ACCESS_IMPLICIT_DENY, .grant = GRANT_READ_ONLY},
    {"read-write does", "bob", ACTION_PUT_OBJECT, ACCESS_ALLOW, .grant = GRANT_READ_WRITE},
    {"but publishes nothing", "bob", ACTION_PUT_OBJECT, ACCESS_IMPLICIT_DENY, .grant = GRANT_READ_WRITE, .new_acl = EVERYONE(READ)},
    {"nor keeps a way in", "bob", ACTION_PUT_OBJECT_ACL, ACCESS_IMPLICIT_DENY, .writer = "ann", .grant = GRANT_READ_WRITE, .new_acl = BOB(READ)},
    {"nor bypasses a lock", "bob", ACTION_BYPASS_GOVERNANCE, ACCESS_IMPLICIT_DENY, .grant = GRANT_READ_WRITE},
    {"nor changes a setting", "bob", ACTION_PUT_LIFECYCLE, ACCESS_IMPLICIT_DENY, .grant = GRANT_READ_WRITE},
};
/* clang-format on */

static struct slice acl_of(struct acl_entry entry) {
    struct acl acl = {.count = 1, .entries = {entry}};
    return entry.permission ? acl_encode(&scratch, &acl, SLICE("ann")) : NO_SLICE;
}

TEST_EACH(the_rules_decide, rows) {
    const struct row *row = &rows[_i];
    struct bucket_record bucket = {.owner = SLICE("ann"),
                                   .acl = acl_of(row->bucket_acl),
                                   .ownership = row->ownership,
                                   .public_block = row->block};
    struct attributes object = {.owner = slice_of(row->writer), .acl = acl_of(row->object_acl)};
    struct access_request access_request = {
        .action = row->action,
        .user = slice_of(row->user),
        .bucket = &bucket,
        .grant = row->grant,
        .key = SLICE("key"),
        .object = row->writer ? &object : NULL,
        .initiator = slice_of(row->initiator),
        .new_acl = acl_of(row->new_acl),
        .request_context = &(struct request_context){.pending = 0},
        .steps_left = &(uint64_t){UINT64_MAX},
    };
    if (row->policy) {
        struct slice json = arena_copy(&scratch, slice_of(row->policy));
        g_strdelimit((char *)json.ptr, "'", '"');
        assert_ok(policy_parse(json, SLICE("b"), &scratch, &access_request.policy, &problem));
    }
    ck_assert_msg(access_decide(&access_request) == row->want, "%s", row->why);
}

TEST(a_private_bucket_is_its_owners_alone) {
    struct bucket_record bucket = {.owner = SLICE("ann")};
    for (enum action action = 0; action < ACTIONS; action++) {
        struct access_request access_request = {action, .bucket = &bucket,
                                                .object = &(struct attributes){.owner = NO_SLICE}};
        ck_assert_ptr_nonnull(action_rules[action].name);
        ck_assert_int_eq(access_decide(&access_request), ACCESS_IMPLICIT_DENY);
        access_request.user = SLICE("bob");
        ck_assert_int_eq(access_decide(&access_request) == ACCESS_ALLOW,
                         action == ACTION_CREATE_BUCKET || action == ACTION_LIST_ALL_BUCKETS);
        access_request.user = SLICE("ann");
        ck_assert_int_eq(access_decide(&access_request), ACCESS_ALLOW);
    }
}

TEST(an_acl_keeps_its_stored_form) {
    struct acl acl = {.count = 2, .entries = {BOB(FULL_CONTROL), EVERYONE(READ)}};
    assert_same_bytes(acl_encode(&scratch, &acl, SLICE("bob")), from_hex("00 010100 000503626f62"));
    acl.count = 1;
    assert_same_bytes(acl_encode(&scratch, &acl, SLICE("bob")), SLICE(""));
    acl.count = 0;
    assert_same_bytes(acl_encode(&scratch, &acl, SLICE("bob")), from_hex("00"));
    ck_assert(!acl_permits(from_hex("00 030500"), SLICE("bob"), PERMISSION_READ, false));
}
