#include "src/base/date.h"

#include <time.h>

#include "src/base/text.h"

#define END_OF_9999_MS UINT64_C(253402300799999)

enum {
    JULIAN_DAY_OF_1970 = 719163
};

/* A thread mostly formats the same second as the last time, and gmtime_r takes a shared lock. */
struct last_date {
    time_t seconds;
    struct date_text text;
};

static struct date_text format_date(uint64_t unix_ms, const char *format, struct last_date *last) {
    time_t seconds = (time_t)(unix_ms / 1000);
    if (seconds == last->seconds && last->text.text[0])
        return last->text;
    struct tm fields = {0};
    *last = (struct last_date){.seconds = seconds};
    gmtime_r(&seconds, &fields);
    strftime(last->text.text, sizeof last->text.text, format, &fields);
    return last->text;
}

/* This avoids gmtime_r, which takes a lock that all threads share, because one listing formats a
 * thousand dates. */
struct date_text date_iso(uint64_t unix_ms) {
    uint64_t ms = MIN(unix_ms, END_OF_9999_MS);
    GDate day;
    g_date_clear(&day, 1);
    g_date_set_julian(&day, (guint32)(JULIAN_DAY_OF_1970 + ms / DAY_MS));
    struct date_text out = {"YYYY-MM-DDThh:mm:ss.sssZ"};
    decimal_write(g_date_get_year(&day), 4, out.text);
    decimal_write(g_date_get_month(&day), 2, out.text + 5);
    decimal_write(g_date_get_day(&day), 2, out.text + 8);
    decimal_write(ms % DAY_MS / HOUR_MS, 2, out.text + 11);
    decimal_write(ms % HOUR_MS / MINUTE_MS, 2, out.text + 14);
    decimal_write(ms % MINUTE_MS / SECOND_MS, 2, out.text + 17);
    decimal_write(ms, 3, out.text + 20);
    return out;
}

struct date_text date_http(uint64_t unix_ms) {
    static _Thread_local struct last_date last;
    return format_date(unix_ms, "%a, %d %b %Y %H:%M:%S GMT", &last);
}

struct date_text date_basic(uint64_t unix_ms) {
    static _Thread_local struct last_date last;
    return format_date(unix_ms, "%Y%m%dT%H%M%SZ", &last);
}

static bool parse_date(struct slice text, const char *format, uint64_t *unix_ms) {
    char copy[64] = "";
    if (text.len == 0 || text.len >= sizeof copy)
        return false;
    memcpy(copy, text.ptr, text.len);
    struct tm fields = {0};
    if (strptime(copy, format, &fields) != copy + text.len)
        return false;
    struct tm written = fields;
    time_t seconds = timegm(&fields) - written.tm_gmtoff;
    *unix_ms = (uint64_t)MAX(seconds, 0) * 1000;
    /* strptime accepts 31 February and a 61st second, which timegm carries over. */
    return fields.tm_mday == written.tm_mday && fields.tm_sec == written.tm_sec;
}

bool date_parse_basic(struct slice text, uint64_t *unix_ms) {
    /* strptime skips blanks before each number. */
    for (size_t i = 0; i < text.len; i++)
        if (!g_ascii_isalnum(text.ptr[i]))
            return false;
    return text.len == strlen("20260102T030405Z") && parse_date(text, "%Y%m%dT%H%M%SZ", unix_ms);
}

bool date_parse_http(struct slice text, uint64_t *unix_ms) {
    static const char *const formats[] = {
        "%a, %d %b %Y %H:%M:%S GMT",
        "%a, %d %b %Y %H:%M:%S %z",
        "%a, %d-%b-%y %H:%M:%S GMT",
        "%a %b %d %H:%M:%S %Y",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (parse_date(text, formats[i], unix_ms))
            return true;
    return false;
}

bool date_parse_iso(struct slice text, uint64_t *unix_ms) {
    g_autofree char *copy = g_strndup(text.ptr ? text.ptr : "", text.len);
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(copy, utc);
    if (!date || strlen(copy) != text.len)
        return false;
    gint64 signed_ms = g_date_time_to_unix(date) * 1000 + g_date_time_get_microsecond(date) / 1000;
    *unix_ms = (uint64_t)MAX(signed_ms, 0);
    return true;
}
