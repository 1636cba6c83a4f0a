/* Metadata beyond ASCII. */
#include "s3api/object/encoded_word.h"
#include "tests/unit/support/unit.h"

static const struct {
    const char *why;
    const char *text;
    const char *word;
} words[] = {
    {"printable text is quoted", "é a", "=?UTF-8?Q?=C3=A9_a?="},
    {"what delimits a word is escaped", "é_?=", "=?UTF-8?Q?=C3=A9=5F=3F=3D?="},
    {"a control character takes base64", "é\r\n", "=?UTF-8?B?w6kNCg==?="},
};

TEST(text_becomes_a_word_that_gives_it_back) {
    AUTO_ARENA arena = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        struct slice word = encoded_word_of_text(&arena, slice_of(words[i].text));
        struct slice text;
        ck_assert_msg(slice_is(word, words[i].word), "%s", words[i].why);
        ck_assert_msg(encoded_word_decode(&arena, word, &text), "%s", words[i].why);
        ck_assert_msg(slice_is(text, words[i].text), "%s", words[i].why);
    }
}

TEST(a_header_is_read_as_latin_1) {
    AUTO_ARENA arena = {0};
    ck_assert(slice_is(encoded_word_of_header(&arena, SLICE("a =?_\tb")), "a =?_\tb"));
    ck_assert(slice_is(encoded_word_of_header(&arena, SLICE("\xe9")), "=?UTF-8?Q?=C3=A9?="));
    ck_assert(slice_is(encoded_word_of_header(&arena, SLICE("ö")), "=?UTF-8?Q?=C3=83=C2=B6?="));
}

TEST(only_one_whole_word_of_utf_8_is_decoded) {
    static const char *const others[] = {
        "",
        "=?UTF-8?",
        "=?UTF-8?Q?\?=",
        "=?UTF-8?Q?a",
        "=?UTF-8?Q?a=?=",
        "=?UTF-8?Q?=4?=",
        "=?UTF-8?Q?=ZZ?=",
        "=?UTF-8?Q?=E9?=",
        "=?UTF-8?Q?a b?=",
        "=?UTF-8?B?!!!!?=",
        "=?UTF-8?X?a?=",
        "=?ISO-8859-1?Q?a?=",
        "=?UTF-8?Q?a?= =?UTF-8?Q?b?=",
    };
    AUTO_ARENA arena = {0};
    struct slice text;
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        ck_assert_msg(!encoded_word_decode(&arena, slice_of(others[i]), &text), "%s", others[i]);
}
