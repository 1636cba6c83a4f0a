/* Users: their names, keys and grants, and a deletion that leaves nothing ownerless. */
#include "src/iam/users/user.h"
#include "src/iam/users/user_accounts.h"
#include "src/iam/users/user_grants.h"
#include "src/iam/users/user_names.h"
#include "src/object/bucket_settings.h"
#include "tests/unit/support/client.h"
#include "tests/unit/support/interpose.h"

#define TEN "0123456789"
#define SIXTY TEN TEN TEN TEN TEN TEN
#define ANN SLICE("ann")
#define ANN_ID SLICE("ann#1")
#define SECRET SLICE("the-secret")

static const struct {
    bool (*check)(struct slice text, struct error *err);
    const char *text;
    bool is_valid;
} forms[] = {
    {user_check_name, "a", true},
    {user_check_name, "Ann.B_c-1@example.com", true},
    {user_check_name, SIXTY "abcd", true},
    {user_check_name, SIXTY "abcde", false},
    {user_check_name, "", false},
    {user_check_name, "-a", false},
    {user_check_name, "a b", false},
    {user_check_name, "a/b", false},
    {user_check_name, "*", false},
    {user_check_name, "caf\xc3\xa9", false},
    {user_check_name, "root", false},
    {user_check_name, "Root", false},
    {user_check_name, "anonymous", false},
    {user_check_email, "o'neil+s3@Example.com", true},
    {user_check_email, SIXTY SIXTY SIXTY SIXTY "@" TEN "abc", true},
    {user_check_email, SIXTY SIXTY SIXTY SIXTY "@" TEN "abcd", false},
    {user_check_email, "ann", false},
    {user_check_email, "ann@", false},
    {user_check_email, "@example.com", false},
    {user_check_email, "a@b@c", false},
    {user_check_access_key, "abc", true},
    {user_check_access_key, SIXTY SIXTY "12345678", true},
    {user_check_access_key, SIXTY SIXTY "123456789", false},
    {user_check_access_key, "ab", false},
    {user_check_access_key, "a/c", false},
    {user_check_access_key, "a:c", false},
    {user_check_secret, "a/+=\"'$8", true},
    {user_check_secret, SIXTY SIXTY "12345678", true},
    {user_check_secret, SIXTY SIXTY "123456789", false},
    {user_check_secret, "1234567", false},
    {user_check_secret, "12345678\r", false},
    {user_check_secret, "1234 5678", false},
};

TEST(names_addresses_and_keys_have_their_forms) {
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        ck_assert_msg(forms[i].check(slice_of(forms[i].text), &problem) == forms[i].is_valid, "%s",
                      forms[i].text);
    assert_fails(user_check_name(SLICE("a\0c"), &problem), ERR_INVALID_ARGUMENT);
}

TEST(user_records_have_their_stored_form) {
    struct user_record user = {1, true, SLICE("e"), SLICE("k"), SLICE("o"), .traits = {0}};
    assert_same_bytes(user_record_encode(&scratch, &user), from_hex("01 01 01 0165 016b 016f"));
    struct key_record key = {SLICE("u"), SLICE("s"), true, .traits = {0}};
    assert_same_bytes(key_record_encode(&scratch, &key), from_hex("01 0175 0173 01"));
    assert_same_bytes(email_record_encode(&scratch, SLICE("u")), from_hex("01 0175"));
    assert_fails(key_record_decode(from_hex("01 0175 0173"), &key, &problem), ERR_CORRUPT);
    assert_fails(key_record_decode(from_hex("01 0175 0173 02"), &key, &problem), ERR_CORRUPT);
}

TEST(format_2_adds_traits_to_a_user_and_its_keys) {
    struct user_traits traits = {7, .cannot_create_buckets = true};
    struct user_record user = {1, false, SLICE(""), SLICE("k"), SLICE(""), .traits = traits};
    assert_same_bytes(user_record_encode(&scratch, &user), from_hex("01 01 00 00 016b 00 070100"));
    struct key_record key = {SLICE("u"), SLICE("s"), false, .traits = traits};
    assert_same_bytes(key_record_encode(&scratch, &key), from_hex("01 0175 0173 00 070100"));
    assert_ok(key_record_decode(from_hex("01 0175 0173 00"), &key, &problem));
    ck_assert(!key.traits.serial && !key.traits.cannot_create_buckets);
    assert_fails(key_record_decode(from_hex("01 0175 0173 00 07"), &key, &problem), ERR_CORRUPT);
    assert_same_bytes(user_id_make(&scratch, ANN, 7), SLICE("ann#7"));
    assert_same_bytes(user_id_make(&scratch, ANN, 0), ANN);
}

static bool try_create(const char *name, const char *access_key, const char *email) {
    struct new_user user = {slice_of(name), slice_of(email), {slice_of(access_key), SECRET}, true};
    return user_create(&node.objects, &user, &problem);
}

static void create_ann(void) {
    assert_ok(try_create("ann", "KEY", "Ann@example.com"));
}

static void delete_ann(void) {
    assert_ok(user_delete(&node.objects, ANN, &problem));
}

static bool try_rotate(const char *access_key, bool keeps_old) {
    struct key_pair pair = {slice_of(access_key), SECRET};
    return user_rotate(&node.objects, ANN, pair, keeps_old, &problem);
}

static bool works(const char *access_key) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(node.cluster);
    struct key_holder holder;
    return user_find_key(node.objects.vault, snapshot, slice_of(access_key), 0, &scratch, &holder,
                         &problem);
}

static bool try_grant(const char *grantee, enum grant_level level) {
    struct slice user;
    struct grant_change change = {BUCKET, slice_of(grantee), level};
    return user_set_grant(&node.objects, change, &scratch, &user, &problem);
}

static enum grant_level grant_of_ann(void) {
    struct bucket bucket;
    enum grant_level level;
    assert_ok(find_bucket(BUCKET, &bucket));
    g_autoptr(snapshot_t) snapshot = cluster_peek(node.cluster);
    assert_ok(user_find_grant(snapshot, &bucket, ANN_ID, &level, &problem));
    return level;
}

NODE_TEST(an_address_is_found_in_any_case) {
    create_ann();
    g_autoptr(snapshot_t) snapshot = cluster_peek(node.cluster);
    struct slice name;
    assert_ok(user_find_email(snapshot, SLICE("aNN@Example.COM"), &scratch, &name, &problem));
    assert_same_bytes(name, ANN_ID);
    assert_ok(user_find_email(snapshot, SLICE(""), &scratch, &name, &problem));
    ck_assert_ptr_null(name.ptr);
}

NODE_TEST(the_row_that_counts_users_is_no_user) {
    create_ann();
    g_autoptr(snapshot_t) snapshot = cluster_peek(node.cluster);
    struct slice id;
    assert_ok(user_find_id(snapshot, SLICE(""), &scratch, &id, &problem));
    ck_assert_ptr_null(id.ptr);
}

NODE_TEST(a_disabled_user_stays_so_through_rotation_and_creation) {
    create_ann();
    assert_ok(user_set_disabled(&node.objects, ANN, true, &problem));
    create_ann();
    assert_ok(try_rotate("NEW", true));
    assert_fails(works("KEY"), ERR_BAD_ACCESS_KEY);
    assert_fails(works("NEW"), ERR_BAD_ACCESS_KEY);
    assert_ok(user_set_disabled(&node.objects, ANN, false, &problem));
    assert_ok(works("KEY") && works("NEW"));
}

NODE_TEST(a_rotation_can_be_repeated_and_undone) {
    create_ann();
    assert_fails(try_rotate("ab", true), ERR_INVALID_ARGUMENT);
    assert_ok(try_rotate("NEW", true) && try_rotate("NEW", true));
    assert_fails(try_rotate("THIRD", true), ERR_TOO_MANY_USERS);
    assert_ok(works("KEY") && works("NEW"));
    assert_ok(try_rotate("KEY", false) && try_rotate("KEY", false) && works("KEY"));
    ck_assert_uint_eq(count_rows(FAMILY_ACCESS_KEY), 1);
}

NODE_TEST(a_grant_follows_the_user_and_not_the_key) {
    create_ann();
    assert_ok(try_grant("KEY", GRANT_READ_ONLY) && try_rotate("NEW", false));
    ck_assert_int_eq(grant_of_ann(), GRANT_READ_ONLY);
    assert_fails(try_grant("KEY", GRANT_READ_WRITE), ERR_NO_SUCH_USER);
    assert_ok(try_grant("ann", GRANT_READ_WRITE));
    ck_assert_int_eq(grant_of_ann(), GRANT_READ_WRITE);
    assert_ok(try_grant("NEW", GRANT_NONE));
    ck_assert_int_eq(grant_of_ann(), GRANT_NONE);
}

static void allow_ann(void) {
    assert_ok(try_grant("ann", GRANT_READ_WRITE));
}

NODE_TEST(a_deleted_user_leaves_only_its_name) {
    create_ann();
    assert_ok(try_rotate("NEW", true));
    allow_ann();
    delete_ann();
    ck_assert_uint_eq(count_rows(FAMILY_USER) + count_rows(FAMILY_ACCESS_KEY), 0);
    ck_assert_uint_eq(count_rows(FAMILY_EMAIL) + count_rows(FAMILY_GRANT), 0);
    ck_assert_uint_eq(count_rows(FAMILY_FORMER_USER), 1);
    create_ann();
    ck_assert_uint_eq(count_rows(FAMILY_FORMER_USER), 0);
}

TEST(format_2_adds_the_last_serial_to_a_document) {
    struct naming_document document;
    assert_ok(bucket_document_decode(from_hex("01 0174 ac02"), &document, &problem));
    assert_same_bytes(document.text, SLICE("t"));
    ck_assert_uint_eq(document.last_serial, 300);
    assert_ok(bucket_document_decode(from_hex("01 0174"), &document, &problem));
    ck_assert_uint_eq(document.last_serial, 0);
}

NODE_TEST(users_are_limited) {
    force_row(user_count_key(), number_encode(&scratch, USERS_MAX - 1));
    create_ann();
    assert_fails(try_create("bob", "BOB", NULL), ERR_TOO_MANY_USERS);
    create_ann();
    delete_ann();
    assert_ok(try_create("bob", "BOB", NULL));
}

NODE_TEST(grants_are_limited) {
    struct bucket bucket;
    assert_ok(find_bucket(BUCKET, &bucket));
    AUTO_TXN others = {0};
    for (int i = 1; i < BUCKET_GRANTS_MAX; i++)
        txn_set(&others, grant_key(&scratch, &bucket, slice_of(arena_printf(&scratch, "u%d", i))),
                number_encode(&scratch, GRANT_READ_ONLY));
    commit(&others);
    create_ann();
    allow_ann();
    assert_ok(try_create("bob", "BOB", NULL) && try_grant("ann", GRANT_READ_ONLY));
    assert_fails(try_grant("bob", GRANT_READ_ONLY), ERR_TOO_MANY_USERS);
}

static bool try_bucket_for_ann(void) {
    return bucket_create(&node.objects, SLICE("hers"), (struct bucket_record){.owner = ANN_ID},
                         NO_SLICE, &problem);
}

static void make_bucket_for_ann(void) {
    assert_ok(try_bucket_for_ann());
}

NODE_TEST(a_bucket_made_during_a_deletion_keeps_its_owner) {
    create_ann();
    interrupt_at(AFTER_SNAPSHOT, 0, make_bucket_for_ann);
    assert_fails(user_delete(&node.objects, ANN, &problem), ERR_USER_IN_USE);
    assert_interrupted();
    assert_ok(works("KEY"));
}

NODE_TEST(a_user_deleted_meanwhile_gets_no_bucket) {
    create_ann();
    interrupt_at(AFTER_SNAPSHOT, 0, delete_ann);
    assert_fails(try_bucket_for_ann(), ERR_BAD_ACCESS_KEY);
    assert_interrupted();
}

NODE_TEST(a_deleted_users_request_makes_no_bucket_for_its_namesake) {
    create_ann();
    delete_ann();
    create_ann();
    assert_fails(try_bucket_for_ann(), ERR_BAD_ACCESS_KEY);
}

NODE_TEST(a_grant_made_during_a_deletion_goes_too) {
    create_ann();
    interrupt_at(AFTER_SNAPSHOT, 0, allow_ann);
    delete_ann();
    assert_interrupted();
    ck_assert_uint_eq(count_rows(FAMILY_GRANT), 0);
}

static void delete_bucket(void) {
    assert_ok(bucket_delete(&node.objects, BUCKET, 0, false, &problem));
}

static const struct {
    void (*rival)(void);
    enum error_code code;
} deletions[] = {{delete_ann, ERR_NO_SUCH_USER}, {delete_bucket, ERR_NO_SUCH_BUCKET}};

NODE_TEST_TIMES(what_is_deleted_meanwhile_gets_no_grant, G_N_ELEMENTS(deletions)) {
    create_ann();
    interrupt_at(AFTER_SNAPSHOT, 0, deletions[_i].rival);
    assert_fails(try_grant("KEY", GRANT_READ_ONLY), deletions[_i].code);
    assert_interrupted();
    ck_assert_uint_eq(count_rows(FAMILY_GRANT), 0);
}

NODE_TEST(of_two_users_with_one_key_the_later_is_refused) {
    interrupt_at(AFTER_SNAPSHOT, 0, create_ann);
    assert_fails(try_create("bob", "KEY", NULL), ERR_USER_EXISTS);
    assert_interrupted();
}

NODE_TEST(grants_end_with_their_bucket) {
    create_ann();
    allow_ann();
    delete_bucket();
    assert_ok(create_bucket(BUCKET));
    ck_assert_int_eq(grant_of_ann(), GRANT_NONE);
    collect_all();
    ck_assert_uint_eq(count_rows(FAMILY_GRANT), 0);
}
