/* The exact bytes of the records of groups, identity policies and keys. */
#include "keys/schema/name_list.h"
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
                             .terms = {true, false, true, 300, SLICE("d")}};
    struct slice stored = from_hex("01 0175 0173 00 070000 00 01 01 00 01 ac02 0164");
    assert_same_bytes(key_record_encode(&scratch, &key), stored);
    assert_ok(key_record_decode(stored, &key, &problem));
    assert_same_bytes(key_record_encode(&scratch, &key), stored);
    assert_fails(key_record_decode(slice_head(stored, stored.len - 2), &key, &problem),
                 ERR_CORRUPT);
}

TEST(groups_and_policies_have_their_stored_form) {
    struct group_record group = {7, 2, true, 3, {from_hex("0161"), NO_SLICE}};
    assert_same_bytes(group_record_encode(&scratch, &group), from_hex("01 07 02 01 03 020161 00"));
    struct policy_record policy = {7, 2, 3, 4, DIALECT_MINIO, SLICE("{}")};
    assert_same_bytes(policy_record_encode(&scratch, &policy),
                      from_hex("01 07 02 03 04 01 027b7d"));
    assert_fails(policy_record_decode(from_hex("01 07 02 03 04 03 00"), &policy, &problem),
                 ERR_CORRUPT);
}

TEST(identity_rows_have_their_keys) {
    assert_same_bytes(policy_row_key(&scratch, MANAGED, SLICE("p")),
                      SLICE("!s3|user|policy|\0\1p"));
    assert_same_bytes(
        policy_row_key(&scratch, (struct holder){HOLDER_GROUP, SLICE("g")}, SLICE("p")),
        SLICE("!s3|user|policy|group/g\0\1p"));
    assert_same_bytes(added_key_key(&scratch, SLICE("u"), SLICE("k")),
                      SLICE("!s3|user|added|u\0\1k"));
}
