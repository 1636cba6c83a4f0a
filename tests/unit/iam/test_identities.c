/* The limits of keys, groups and policies, and that deleting their holders leaves no row. */
#include "src/iam/users/added_keys.h"
#include "src/iam/users/groups.h"
#include "src/iam/users/identity_policies.h"
#include "src/iam/users/user.h"
#include "src/iam/users/user_accounts.h"
#include "tests/unit/support/client.h"

#define ANN SLICE("ann")
#define OF_ANN ((struct holder){HOLDER_USER, ANN})
#define SECRET SLICE("the-secret")
#define TEXT SLICE("{\"Statement\":{\"Effect\":\"Allow\",\"Action\":\"*\",\"Resource\":\"*\"}}")

static void create_ann(void) {
    struct new_user user = {ANN, .pair = {SLICE("KEY"), SECRET}, .can_create_buckets = true};
    assert_ok(user_create(&node.objects, &user, &problem));
}

static bool find_key(const char *access_key, uint64_t now_ms, struct key_holder *out) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(node.cluster);
    return user_find_key(node.objects.vault, snapshot, slice_of(access_key), now_ms, &scratch, out,
                         &problem);
}

NODE_TEST(a_key_ends_at_its_expiry_and_has_its_own_policy) {
    create_ann();
    struct added_key key = {ANN, {SLICE("ADDED"), SECRET}, {.expires_ms = 9}, {.text = TEXT}};
    assert_ok(key_add(&node.objects, &key, &problem));
    assert_ok(key_add(&node.objects, &key, &problem));
    struct key_holder holder;
    assert_ok(find_key("ADDED", 8, &holder));
    ck_assert_ptr_nonnull(holder.principal.identity.key_policy);
    assert_fails(find_key("ADDED", 9, &holder), ERR_BAD_ACCESS_KEY);
    assert_ok(find_key("KEY", 9, &holder));
    ck_assert_ptr_null(holder.principal.identity.key_policy);
    key.policy.text = NO_SLICE;
    assert_fails(key_add(&node.objects, &key, &problem), ERR_USER_EXISTS);
    assert_ok(user_delete(&node.objects, ANN, &problem));
    ck_assert_uint_eq(count_rows(FAMILY_ACCESS_KEY) + count_rows(FAMILY_ADDED_KEY) +
                          count_rows(FAMILY_POLICY),
                      0);
}

NODE_TEST(a_policy_is_parsed_once_for_each_text) {
    create_ann();
    struct key_holder holders[3];
    for (size_t i = 0; i < G_N_ELEMENTS(holders); i++) {
        if (i != 1)
            assert_ok(identity_policy_put(&node.objects, OF_ANN, SLICE("p"), TEXT, &problem));
        assert_ok(find_key("KEY", 0, &holders[i]));
    }
    const struct policy *first = holders[0].principal.identity.policies[0];
    ck_assert_ptr_eq(holders[1].principal.identity.policies[0], first);
    ck_assert_ptr_ne(holders[2].principal.identity.policies[0], first);
}

static struct slice numbered(unsigned number) {
    return slice_of(arena_printf(&scratch, "n%u", number));
}

NODE_TEST(a_user_has_a_bounded_number_of_groups_and_policies) {
    const struct objects *objects = &node.objects;
    create_ann();
    for (unsigned i = 0; i <= MAX((unsigned)GROUPS_OF_USER_MAX, ATTACHED_POLICIES_MAX); i++) {
        assert_ok(group_create(objects, numbered(i), &problem));
        assert_ok(identity_policy_put(objects, MANAGED, numbered(i), TEXT, &problem));
        ck_assert(group_set_member(objects, numbered(i), ANN, true, &problem) ==
                  (i < GROUPS_OF_USER_MAX));
        ck_assert(identity_policy_attach(objects, OF_ANN, numbered(i), true, &problem) ==
                  (i < ATTACHED_POLICIES_MAX));
        ck_assert(identity_policy_put(objects, OF_ANN, numbered(i), TEXT, &problem) ==
                  (i < INLINE_POLICIES_MAX));
    }
    ck_assert_int_eq(problem.code, ERR_TOO_MANY_USERS);
    assert_ok(user_delete(objects, ANN, &problem));
    for (unsigned i = 0; i <= MAX((unsigned)GROUPS_OF_USER_MAX, ATTACHED_POLICIES_MAX); i++) {
        assert_ok(group_delete(objects, numbered(i), &problem));
        assert_ok(identity_policy_delete(objects, MANAGED, numbered(i), &problem));
    }
    ck_assert_uint_eq(count_rows(FAMILY_GROUP) + count_rows(FAMILY_POLICY), 0);
}
