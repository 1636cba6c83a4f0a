/* Whether a replica applies an entry that rests on a row that makes no sense. */
#include "raft/state/divergence.h"
#include "tests/unit/support/unit.h"

enum {
    INDEX = 10
};

/* A member is a word: d it has stopped at the entry, p it stopped there and has gone on, a it has
 * applied it without stopping, b it is before it. Then: - down, c copying the state, s a standby.
 */
static struct divergence_view view_of(const char *word) {
    return (struct divergence_view){
        .applied_index = strpbrk(word, "pa") ? INDEX : INDEX - 1,
        .doubted_index = strpbrk(word, "dp") ? INDEX : INDEX - 5,
        .is_up = !strchr(word, '-'),
        .is_voter = !strchr(word, 's'),
        .is_copying = strchr(word, 'c'),
    };
}

static const struct {
    const char *why;
    const char *members;
    enum divergence_verdict want;
} cases[] = {
    {"a lone node has nobody to differ from", "d", DIVERGENCE_SHARED},
    {"all have the same row", "d d d", DIVERGENCE_SHARED},
    {"the others have agreed already", "d p p", DIVERGENCE_SHARED},
    {"a peer could read the row", "d a b", DIVERGENCE_OWN},
    {"one sound replica outweighs a majority", "d d a", DIVERGENCE_OWN},
    {"even if it has gone down since", "d d a-", DIVERGENCE_OWN},
    {"a standby's word counts too", "d as", DIVERGENCE_OWN},
    {"a slow peer may yet read it", "d d b", DIVERGENCE_OPEN},
    {"one that is down is not waited for", "d d b-", DIVERGENCE_SHARED},
    {"nor is one that copies the state", "d d bc", DIVERGENCE_SHARED},
    {"a minority does not decide", "d b- b-", DIVERGENCE_OPEN},
    {"nor does one of two", "d b-", DIVERGENCE_OPEN},
    {"standbys make no majority", "d ds ds b- b-", DIVERGENCE_OPEN},
};

TEST_EACH(an_entry_in_doubt_is_applied_only_if_all_doubt_it, cases) {
    g_auto(GStrv) words = g_strsplit(cases[_i].members, " ", -1);
    size_t count = g_strv_length(words);
    struct divergence_view *members = arena_new(&scratch, struct divergence_view, count);
    for (size_t i = 0; i < count; i++)
        members[i] = view_of(words[i]);
    ck_assert_msg(divergence_judge(INDEX, members, count) == cases[_i].want, "%s", cases[_i].why);
}
