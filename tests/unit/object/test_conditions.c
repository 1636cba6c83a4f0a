/* ETags and the conditions on them. */
#include "src/object/version/conditions.h"
#include "tests/unit/support/unit.h"

#define DIGITS "ab000000000000000000000000000000"
#define TAG "\"" DIGITS "\""

static const struct manifest object = {.modified_ms = 5500,
                                       .fingerprint.md5 = {CHECKSUM_MD5, {0xab}}};

TEST(an_etag_is_the_md5_and_the_number_of_parts) {
    struct fingerprint fingerprint = object.fingerprint;
    struct etag etag = etag_of(&fingerprint);
    ck_assert_str_eq(etag.text, TAG);
    fingerprint.md5_parts = UINT16_MAX;
    etag = etag_of(&fingerprint);
    ck_assert_str_eq(etag.text, "\"" DIGITS "-65535\"");
    ck_assert(etag_matches(&fingerprint, slice_of(etag.text)));
    ck_assert(!etag_matches(&fingerprint, SLICE(TAG)));
}

/* A date of 0 is not given. */
static const struct {
    const char *why;
    enum condition_result want;
    const char *match;
    const char *none_match;
    uint64_t modified_ms;
    uint64_t unmodified_ms;
} cases[] = {
    {"no conditions", CONDITIONS_HOLD, .match = NULL},
    {"the same tag", CONDITIONS_HOLD, .match = TAG},
    {"the tag without quotes", CONDITIONS_HOLD, .match = DIGITS},
    {"the tag in a list", CONDITIONS_HOLD, .match = "\"x\" , " TAG ",\"y\""},
    {"any tag", CONDITIONS_HOLD, .match = "*"},
    {"another tag", CONDITIONS_FAIL, .match = "\"x\""},
    {"an empty list", CONDITIONS_FAIL, .match = ""},
    {"a lone quote", CONDITIONS_FAIL, .match = "\""},
    {"a quoted star", CONDITIONS_FAIL, .match = "\"*\""},
    {"a weak tag is no match", CONDITIONS_FAIL, .match = "W/" TAG},
    {"but it is not modified", CONDITIONS_NOT_MODIFIED, .none_match = "W/" TAG},
    {"none may exist", CONDITIONS_NOT_MODIFIED, .none_match = "*"},
    {"none has that tag", CONDITIONS_HOLD, .none_match = "\"x\""},
    {"modified a second later", CONDITIONS_HOLD, .modified_ms = 4000},
    {"modified in that second", CONDITIONS_NOT_MODIFIED, .modified_ms = 5000},
    {"unmodified since that second", CONDITIONS_HOLD, .unmodified_ms = 5000},
    {"not since the one before", CONDITIONS_FAIL, .unmodified_ms = 4000},
    {"a match overrides its date", CONDITIONS_HOLD, .match = TAG, .unmodified_ms = 4000},
    {"so does a mismatch", CONDITIONS_HOLD, .none_match = "\"x\"", .modified_ms = 9000},
    {"a failure comes first", CONDITIONS_FAIL, .match = "\"x\"", .none_match = TAG},
};

TEST(conditions_are_judged_as_rfc_9110_says) {
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct conditions conditions = {
            slice_of(cases[i].match),
            slice_of(cases[i].none_match),
            {cases[i].modified_ms != 0, cases[i].modified_ms},
            .if_unmodified_since = {cases[i].unmodified_ms != 0, cases[i].unmodified_ms}};
        ck_assert_msg(conditions_evaluate(&conditions, &object) == cases[i].want, "%s",
                      cases[i].why);
        bool may_write = conditions_require(&conditions, &object, &problem);
        ck_assert_msg(may_write == (cases[i].want == CONDITIONS_HOLD), "%s", cases[i].why);
    }
}

TEST(an_absent_object_can_be_created_and_not_swapped) {
    assert_ok(
        conditions_require(&(struct conditions){.if_none_match = SLICE("*")}, NULL, &problem));
    assert_fails(conditions_require(&(struct conditions){.if_match = SLICE("*")}, NULL, &problem),
                 ERR_NO_SUCH_KEY);
}
