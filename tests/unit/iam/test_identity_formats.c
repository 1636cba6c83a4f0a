/* The exact bytes of the records of groups, identity policies and keys. */
#include "keys/records/iam/session_record.h"
#include "keys/schema/name_list.h"
#include "src/iam/users/entity.h"
#include "src/iam/users/policy_rows.h"
#include "tests/unit/support/unit.h"

TEST(a_name_list_is_sorted_and_has_each_name_once) {
    struct slice list = NO_SLICE;
    for (const char *name = "bcab"; *name; name++)
        list = name_list_set(&scratch, list, slice_at(name, 1), true);
    assert_same_bytes(list, from_hex("0161 0162 0163"));
    assert_same_bytes(name_list_set(&scratch, list, SLICE("b"), false), from_hex("0161 0163"));
}

TEST(a_user_with_policies_has_its_stored_form) {
    struct user_record user = {.created_ms = 1,
                               .traits.is_confined = true,
                               .is_imported = true,
                               .groups = from_hex("0167"),
                               .policies = {from_hex("0161 0162"), from_hex("0169")}};
    struct slice stored = from_hex("01 01 00 00 00 00 000000 01 01 020167 0401610162 020169");
    assert_same_bytes(user_record_encode(&scratch, &user), stored);
    assert_ok(user_record_decode(stored, &user, &problem));
    assert_same_bytes(user_record_encode(&scratch, &user), stored);
    struct slice unsorted = from_hex("01 01 00 00 00 00 000000 01 01 00 0401620161 00");
    assert_fails(user_record_decode(unsorted, &user, &problem), ERR_CORRUPT);
}

TEST(a_key_with_terms_has_its_stored_form) {
    struct key_record key = {SLICE("u"), SLICE("s"), .traits.serial = 7, .needs_user_record = true,
                             .terms = {true, false, true, 300, .description = SLICE("d")}};
    struct slice stored = from_hex("01 0175 0173 00 070000 00 01 01 00 01 ac02 0164");
    assert_same_bytes(key_record_encode(&scratch, &key), stored);
    assert_ok(key_record_decode(stored, &key, &problem));
    assert_same_bytes(key_record_encode(&scratch, &key), stored);
    assert_fails(key_record_decode(slice_head(stored, stored.len - 2), &key, &problem),
                 ERR_CORRUPT);
}

TEST(groups_and_policies_have_their_stored_form) {
    struct group_record group = {7, 2, true, 3, .policies.attached = from_hex("0161")};
    assert_same_bytes(group_record_encode(&scratch, &group), from_hex("01 07 02 01 03 020161 00"));
    struct policy_record policy = {7, 2, 3, 4, DIALECT_MINIO, .text = SLICE("{}")};
    assert_same_bytes(policy_record_encode(&scratch, &policy),
                      from_hex("01 07 02 03 04 01 027b7d"));
    assert_fails(policy_record_decode(from_hex("01 07 02 03 04 03 00"), &policy, &problem),
                 ERR_CORRUPT);
}

#define PROFILE \
    { SLICE("/p/"), SLICE("d"), SLICE("\1k\1v"), 5 }
#define PROFILE_HEX "032f702f 0164 04016b0176 05"
#define ASSERT_STORED(kind, record, hex) \
    do { \
        assert_same_bytes(kind##_encode(&scratch, &(record)), from_hex(hex)); \
        assert_ok(kind##_decode(from_hex(hex), &(record), &problem)); \
        assert_same_bytes(kind##_encode(&scratch, &(record)), from_hex(hex)); \
    } while (0)

TEST(what_iam_adds_to_users_groups_and_policies_has_its_stored_form) {
    struct user_record user = {2, .traits = {7, .is_member = true, .account = 9},
                               .policies.boundary = SLICE("b"), .account_holder = SLICE("h"),
                               .profile = PROFILE};
    ASSERT_STORED(user_record, user,
                  "01 02 00 00 00 00 070000 00 00 00 0000 01 09 0168 0162" PROFILE_HEX);
    struct key_record key = {SLICE("u"), SLICE("s"), .terms.created_ms = 3};
    ASSERT_STORED(key_record, key, "01 0175 0173 00 000000 00 00 00 00 00 00 00 03");
    struct group_record group = {7, 2, .profile = PROFILE};
    ASSERT_STORED(group_record, group, "01 07 02 00 00 0000" PROFILE_HEX);
    struct policy_record policy = {7, 2,      3, 4, DIALECT_AWS, SLICE("{}"), 1, 2, SLICE("\2v1"),
                                   6, PROFILE};
    ASSERT_STORED(policy_record, policy, "01 07 02 03 04 00 027b7d 01 02 03027631 06" PROFILE_HEX);
}

TEST(roles_providers_and_sessions_have_their_stored_form) {
    struct role_record role = {
        7, 2, 3, SLICE("{}"), 8, SLICE("h"), {SLICE("\1a"), SLICE("\1i"), SLICE("b")}, PROFILE};
    ASSERT_STORED(role_record, role, "01 07 02 03 027b7d 08 0168 020161 020169 0162" PROFILE_HEX);
    struct provider_record provider = {7, 2, SLICE("u"), SLICE("\1c"), SLICE("t"), PROFILE};
    ASSERT_STORED(provider_record, provider, "01 07 02 0175 020163 0174" PROFILE_HEX);
    struct session session = {
        1,          2,          3,          4,           SLICE("a"),   SLICE("k"), SLICE("u"),
        SLICE("p"), SLICE("r"), SLICE("n"), SLICE("{}"), SLICE("\1m"), SLICE("t"), SLICE("c")};
    ASSERT_STORED(session, session,
                  "01 01 02 03 04 0161 016b 0175 0170 0172 016e 027b7d 02016d 0174 0163");
}

TEST(identity_rows_have_their_keys) {
    assert_same_bytes(entity_key(&scratch, ENTITY_ROLE, SLICE("r")), SLICE("!s3|user|role|r\0\1"));
    assert_same_bytes(last_use_key(&scratch, LAST_USE_OF_KEY, SLICE("k")),
                      SLICE("!s3|user|used|key/k\0\1"));
    assert_same_bytes(
        policy_row_key(&scratch, (struct holder){HOLDER_VERSION, SLICE("p")}, SLICE("v1")),
        SLICE("!s3|user|policy|version/p\0\1v1"));
    assert_same_bytes(policy_row_key(&scratch, MANAGED, SLICE("p")),
                      SLICE("!s3|user|policy|\0\1p"));
    assert_same_bytes(
        policy_row_key(&scratch, (struct holder){HOLDER_GROUP, SLICE("g")}, SLICE("p")),
        SLICE("!s3|user|policy|group/g\0\1p"));
    assert_same_bytes(added_key_key(&scratch, SLICE("u"), SLICE("k")),
                      SLICE("!s3|user|added|u\0\1k"));
}
