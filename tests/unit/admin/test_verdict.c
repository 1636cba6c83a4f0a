#include "src/admin/verdict/verdict.h"
#include "tests/unit/support/unit.h"

/* clang-format off */
#define WHOLE .survival = {.is_known = true, .survived = {.drives = 2, .nodes = 1}, \
                           .promised = {.drives = 2, .nodes = 1}, .parity = 2, .nodes = 3, .spare_voters = 1}
#define WEAK  .survival = {.is_known = true, .survived = {.drives = 1}, .limit = LIMIT_METADATA, \
                           .promised = {.drives = 2, .nodes = 1}, .parity = 2, .nodes = 3}

static const struct {
    struct verdict_view view;
    bool is_serving;
    const char *tone;
    const char *text;
} verdicts[] = {
    {{WHOLE},                                       true,  "good", "The store is serving, and survives 2 more drive failures, or 1 node failure."},
    {{WHOLE, .worst_todo = TONE_BAD},               true,  "bad",  "and survives 2"},
    {{WEAK},                                        true,  "warn", "but survives only 1 more drive failure"},
    {{WEAK},                                        true,  "warn", "stops serving if another voting node fails"},
    {{.phase = PHASE_READY},                        true,  "warn", "has yet to count"},
    {{WHOLE, .is_paused = true},                    true,  "warn", "paused after a restore. It survives 2"},
    {{WHOLE, .lacks_master_key = true},             true,  "warn", "lacks the master key"},
    {{WHOLE, .is_paused = true, .has_unreadable_data = true}, true, "warn", "some data cannot be read"},
    {{WHOLE, .phase = PHASE_SETTLING},              true,  "warn", "still starting"},
    {{.phase = PHASE_STARTING},                     false, "warn", "it is starting"},
    {{.phase = PHASE_STARTING, .lacks_quorum = true}, false, "warn", "it is starting"},
    {{.phase = PHASE_STARTING, .lacks_quorum = true, .nodes = 2, .nodes_down = 1}, false, "bad", "1 of its 2 nodes is down"},
    {{WHOLE, .phase = PHASE_STOPPING},              false, "warn", "shutting down"},
    {{WHOLE, .phase = PHASE_READ_ONLY},             false, "warn", "--read-only"},
    {{WHOLE, .lacks_quorum = true, .nodes = 3},     false, "bad",  "no leader"},
    {{WHOLE, .is_behind = true},                    false, "warn", "catching up"},
    {{WHOLE, .damaged_store = "log"},               false, "bad",  "its log is damaged"},
    {{.phase = PHASE_STARTING, .damaged_store = "index", .is_rebuilding = true}, false, "bad", "is being rebuilt"},
    {{WHOLE, .obstacle = OBSTACLE_DISK_FULL},       false, "bad",  "its disk is full"},
    {{WHOLE, .obstacle = OBSTACLE_NODES_FULL},      false, "bad",  "too few nodes have room"},
    {{WEAK, .obstacle = OBSTACLE_NO_DRIVES},        false, "bad",  "too few drives"},
};
/* clang-format on */

TEST_EACH(a_verdict_opens_with_good_news_only_while_the_store_serves, verdicts) {
    json_auto_t *verdict = verdict_decide(&verdicts[_i].view);
    const char *text = json_string_value(json_object_get(verdict, "text"));
    ck_assert_msg(strstr(text, verdicts[_i].text), "%s", text);
    ck_assert_str_eq(json_string_value(json_object_get(verdict, "tone")), verdicts[_i].tone);
    ck_assert(json_is_true(json_object_get(verdict, "serving")) == verdicts[_i].is_serving);
    ck_assert(g_str_has_prefix(text, "The store is serving") == verdicts[_i].is_serving);
}
