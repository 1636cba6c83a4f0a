/* The strict parsers of text: hex, base64, URI escapes, numbers and dates. */
#include "src/base/date.h"
#include "src/base/text.h"
#include "tests/unit/support/unit.h"

#define assert_none_parses(parses, ...) \
    do { \
        const struct slice texts[] = {__VA_ARGS__}; \
        for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) \
            ck_assert_msg(!parses(texts[i]), "accepted \"%.*s\"", SLICE_ARGS(texts[i])); \
    } while (0)

static struct slice bytes_read;
static uint64_t number_read;

static bool parses_as_hex_pair(struct slice text) {
    return hex_decode(text, &number_read, 2);
}

static bool parses_as_base64(struct slice text) {
    return base64_decode(&scratch, text, &bytes_read);
}

static bool parses_as_uri(struct slice text) {
    return uri_unescape(&scratch, text, &bytes_read);
}

static bool parses_as_decimal(struct slice text) {
    return slice_to_number(text, 10, &number_read);
}

static bool parses_as_basic_date(struct slice text) {
    return date_parse_basic(text, &number_read);
}

static bool parses_as_http_date(struct slice text) {
    return date_parse_http(text, &number_read);
}

static struct slice escaped(struct slice bytes, const char *keep) {
    GString *out = g_string_new(NULL);
    uri_append_escaped(out, bytes, keep);
    return arena_take(&scratch, out);
}

TEST(any_bytes_round_trip_through_every_encoding) {
    for (int round = 0; round < 500; round++) {
        struct slice bytes = round % 2 ? any_name() : any_bytes(1 + any_below(70));
        assert_same_bytes(from_hex(hex_encode(&scratch, bytes)), bytes);
        ck_assert(parses_as_base64(slice_of(base64_encode(&scratch, bytes))));
        assert_same_bytes(bytes_read, bytes);
        ck_assert(parses_as_uri(escaped(bytes, NULL)));
        assert_same_bytes(bytes_read, bytes);
    }
}

TEST(hex_is_strict) {
    ck_assert_str_eq(hex_encode(&scratch, SLICE("\x00\xaf")), "00af");
    ck_assert(parses_as_hex_pair(SLICE("00AF")));
    assert_none_parses(parses_as_hex_pair, SLICE(""), SLICE("00a"), SLICE("00af0"), SLICE("0xaf"),
                       SLICE("00 a"), SLICE("00a\0"), SLICE("-0af"));
}

TEST(base64_is_strict) {
    ck_assert_str_eq(base64_encode(&scratch, SLICE("foob")), "Zm9vYg==");
    assert_none_parses(parses_as_base64, SLICE(""), SLICE("QQ"), SLICE("QQ="), SLICE("Q=Q="),
                       SLICE("===="), SLICE("Q==="), SLICE("QU!D"), SLICE("QR=="),
                       SLICE("QQ==QQ=="), SLICE("    QQ=="), SLICE("QUJD\r\n\r\n"), SLICE("-_-_"),
                       SLICE("QU\0D"));
}

TEST(uri_escapes_are_those_of_sigv4) {
    assert_same_bytes(escaped(SLICE("aZ9-._~ +/*%\0\xc3\xa9"), NULL),
                      SLICE("aZ9-._~%20%2B%2F%2A%25%00%C3%A9"));
    assert_same_bytes(escaped(SLICE("a/\0/"), "/"), SLICE("a/%00/"));
    assert_same_bytes(escaped(SLICE(""), NULL), SLICE(""));
    ck_assert(parses_as_uri(SLICE("a+%2f%00%2541")));
    assert_same_bytes(bytes_read, SLICE("a+/\0%41"));
    ck_assert(parses_as_uri(SLICE("")) && slice_is(bytes_read, ""));
    assert_none_parses(parses_as_uri, SLICE("%"), SLICE("a%4"), SLICE("%zz"), SLICE("% 1"),
                       slice_head(SLICE("%41"), 2));
}

TEST(a_number_is_digits_only) {
    ck_assert(parses_as_decimal(SLICE("18446744073709551615")) && number_read == UINT64_MAX);
    assert_none_parses(parses_as_decimal, NO_SLICE, SLICE(""), SLICE("-1"), SLICE("+1"),
                       SLICE(" 1"), SLICE("1 "), SLICE("1x"), SLICE("1\0"),
                       SLICE("18446744073709551616"));
    ck_assert(!slice_to_number(SLICE("0x1"), 16, &number_read));
}

TEST(utf8_may_hold_nul_and_nothing_malformed) {
    ck_assert(slice_is_utf8(SLICE("a\0\xf0\x9f\x98\x80")));
    assert_none_parses(slice_is_utf8, SLICE("\0\xff"), SLICE("\xc0\x80"), SLICE("\xed\xa0\x80"),
                       SLICE("\xc3"));
}

#define SOME_DAY_MS ((uint64_t)1767323045000)

TEST(iso_dates_agree_with_glib_and_end_with_the_year_9999) {
    for (int round = 0; round < 2000; round++) {
        uint64_t seconds = any_below(253402300800);
        g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc((gint64)seconds);
        g_autofree char *wanted = g_date_time_format(date, "%Y-%m-%dT%H:%M:%S.000Z");
        assert_same_bytes(slice_of(date_iso(seconds * 1000).text), slice_of(wanted));
    }
    assert_same_bytes(slice_of(date_iso(UINT64_MAX).text), SLICE("9999-12-31T23:59:59.999Z"));
}

TEST(dates_are_written_in_utc) {
    assert_same_bytes(slice_of(date_iso(SOME_DAY_MS + 78).text), SLICE("2026-01-02T03:04:05.078Z"));
    assert_same_bytes(slice_of(date_http(SOME_DAY_MS).text),
                      SLICE("Fri, 02 Jan 2026 03:04:05 GMT"));
    assert_same_bytes(slice_of(date_basic(SOME_DAY_MS).text), SLICE("20260102T030405Z"));
}

TEST(any_date_round_trips) {
    for (int round = 0; round < 1000; round++) {
        uint64_t unix_ms = 1000 * any_below((uint64_t)1 << 37);
        ck_assert(parses_as_basic_date(slice_of(date_basic(unix_ms).text)));
        ck_assert_uint_eq(number_read, unix_ms);
        ck_assert(parses_as_http_date(slice_of(date_http(unix_ms).text)));
        ck_assert_uint_eq(number_read, unix_ms);
    }
}

static const char *const http_dates[] = {
    "Fri, 02 Jan 2026 03:04:05 GMT",
    "Fri, 02 Jan 2026 04:34:05 +0130",
    "Friday, 02-Jan-26 03:04:05 GMT",
    "Fri Jan  2 03:04:05 2026",
};

TEST_EACH(every_form_of_an_http_date_is_read, http_dates) {
    ck_assert(parses_as_http_date(slice_of(http_dates[_i])));
    ck_assert_uint_eq(number_read, SOME_DAY_MS);
}

TEST(a_date_before_1970_is_zero) {
    ck_assert(parses_as_http_date(SLICE("Mon, 01 Jan 1900 00:00:00 GMT")));
    ck_assert_uint_eq(number_read, 0);
}

TEST(a_basic_date_is_strict) {
    assert_none_parses(parses_as_basic_date, SLICE(""), SLICE("20260102T030405"),
                       SLICE("20260231T030405Z"), SLICE("20261302T030405Z"),
                       SLICE("20260102T240000Z"), SLICE("2026-01-02T0304Z"),
                       SLICE("2026 1 2T 3 4 5Z"), SLICE("20260102T030461Z"));
}

TEST(an_http_date_is_strict) {
    assert_none_parses(
        parses_as_http_date, SLICE(""), SLICE("yesterday"), SLICE("Tue, 31 Feb 2026 03:04:05 GMT"),
        SLICE("Fri, 02 Jan 2026 03:04:05"), SLICE("Fri, 02 Jan 2026 03:04:05 GMT\0"),
        SLICE("Fri, 02 Jan 2026 03:04:05 GMTx"), SLICE("Fri, 02 Jan 2026 03:04:61 GMT"));
}
