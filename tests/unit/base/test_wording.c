#include "src/base/wording.h"
#include "tests/unit/support/unit.h"

static const struct {
    struct phrase (*write)(uint64_t number);
    uint64_t number;
    const char *text;
} phrases[] = {
    {phrase_size, 0, "0 B"},
    {phrase_size, 1023, "1023 B"},
    {phrase_size, 1536, "1.5 KiB"},
    {phrase_size, 1048575, "1.0 MiB"},
    {phrase_size, UINT64_MAX, "16.0 EiB"},
    {phrase_span, 0, "0s"},
    {phrase_span, 59, "59s"},
    {phrase_span, 90, "1m30s"},
    {phrase_span, 3601, "1h"},
    {phrase_span, 90061, "1d1h"},
};

TEST_EACH(a_number_is_written_in_the_unit_that_fits, phrases) {
    struct phrase phrase = phrases[_i].write(phrases[_i].number);
    ck_assert_str_eq(phrase.text, phrases[_i].text);
}

static const char *const shell_words[][2] = {
    {"http://host:9001/a-b", "http://host:9001/a-b"},
    {"", "''"},
    {"a $b", "'a $b'"},
    {"it's", "'it'\\''s'"},
};

TEST_EACH(a_shell_word_is_quoted_only_if_need_be, shell_words) {
    g_autofree char *word = shell_word(shell_words[_i][0]);
    ck_assert_str_eq(word, shell_words[_i][1]);
}
