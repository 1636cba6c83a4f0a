#include "src/cli/options/quantity.h"

#include "src/base/clock.h"
#include "src/base/slice.h"

/* Far beyond any use, and far below where arithmetic overflows. */
#define QUANTITY_MAX 1e15

struct unit {
    const char *names; /* Separated by spaces; NULL ends a list. */
    double multiplier;
};

static const struct unit duration_units[] = {
    {"ms", 1},
    {"s sec secs second seconds", SECOND_MS},
    {"m min mins minute minutes", MINUTE_MS},
    {"h hr hour hours", HOUR_MS},
    {"d day days", DAY_MS},
    {NULL, 0},
};

static const struct unit size_units[] = {
    {"b", 1},
    {"k ki kib", 0x1p10},
    {"m mi mib", 0x1p20},
    {"g gi gib", 0x1p30},
    {"t ti tib", 0x1p40},
    {"kb", 1e3},
    {"mb", 1e6},
    {"gb", 1e9},
    {"tb", 1e12},
    {NULL, 0},
};

static double find_multiplier(const struct unit *units, const char *name) {
    for (; units->names; units++)
        for (struct slice names = slice_of(units->names); names.ptr;)
            if (slice_is_any_case(slice_split(&names, ' '), name))
                return units->multiplier;
    return 0;
}

/* Consumes a span of these characters, and the blanks after it. Returns a copy of the span. */
static char *take_span(const char **text, const char *characters) {
    char *span = g_strndup(*text, strspn(*text, characters));
    *text += strlen(span);
    *text += strspn(*text, " \t");
    return span;
}

static bool parse(const char *text, const struct unit *units, uint64_t *out) {
    *out = 0;
    if (g_str_equal(text, "0"))
        return true;
    double total = 0;
    do {
        g_autofree char *digits = take_span(&text, G_CSET_DIGITS ".");
        g_autofree char *unit = take_span(&text, G_CSET_a_2_z G_CSET_A_2_Z);
        char *end;
        double number = g_ascii_strtod(digits, &end);
        double multiplier = find_multiplier(units, unit);
        total += number * multiplier;
        if (end == digits || *end || multiplier == 0 || total > QUANTITY_MAX)
            return false;
    } while (*text);
    *out = (uint64_t)(total + 0.5);
    return true;
}

bool quantity_parse_duration(const char *text, uint64_t *ms) {
    return parse(text, duration_units, ms);
}

bool quantity_parse_size(const char *text, uint64_t *bytes) {
    return parse(text, size_units, bytes);
}
