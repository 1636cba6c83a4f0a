#include "src/iam/users/policy_cache.h"
#include "tests/unit/support/unit.h"

#define POLICY(effect) \
    SLICE("{\"Version\":\"2012-10-17\",\"Statement\":{\"Effect\":\"" effect \
          "\",\"Principal\":\"*\",\"Action\":\"*\",\"Resource\":\"*\"}}")

static const struct cached_policy *parse(struct slice text, struct slice bucket) {
    struct cached_policy *entry;
    assert_ok(policy_cache_parse(text, bucket, &entry, &problem));
    arena_on_release(&scratch, (GDestroyNotify)cached_policy_unref, entry);
    return entry;
}

TEST(a_policy_is_parsed_again_only_when_its_text_changes) {
    const struct cached_policy *allowing = parse(POLICY("Allow"), SLICE("b"));
    ck_assert_ptr_eq(parse(POLICY("Allow"), SLICE("b")), allowing);
    ck_assert(parse(POLICY("Deny"), SLICE("b"))->policy->statements[0].denies);
    ck_assert(!allowing->policy->statements[0].denies);
}

TEST(buckets_with_the_same_text_each_get_their_own_policy) {
    for (int i = 0; i < 2 * POLICY_CACHE_SLOTS; i++) {
        struct slice bucket = slice_of(arena_printf(&scratch, "bucket-%d", i));
        assert_same_bytes(parse(POLICY("Allow"), bucket)->policy->bucket, bucket);
    }
}
