#include "src/base/wording.h"

#include <glib.h>
#include <inttypes.h>

struct phrase phrase_size(uint64_t bytes) {
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    struct phrase out;
    if (bytes < 1024) {
        g_snprintf(out.text, sizeof out.text, "%" PRIu64 " B", bytes);
        return out;
    }
    double amount = (double)bytes / 1024;
    size_t unit = 0;
    /* What would be rounded to 1024.0 takes the next unit. */
    for (; amount >= 1023.95; unit++)
        amount /= 1024;
    g_snprintf(out.text, sizeof out.text, "%.1f %s", amount, units[unit]);
    return out;
}

struct phrase phrase_span(uint64_t seconds) {
    static const struct {
        uint64_t seconds;
        char letter;
    } units[] = {{86400, 'd'}, {3600, 'h'}, {60, 'm'}, {1, 's'}};
    size_t first = 0;
    while (units[first].seconds > MAX(seconds, 1))
        first++;
    struct phrase out;
    int len = g_snprintf(out.text, sizeof out.text, "%" PRIu64 "%c", seconds / units[first].seconds,
                         units[first].letter);
    uint64_t rest = seconds % units[first].seconds;
    if (rest && rest >= units[first + 1].seconds)
        g_snprintf(out.text + len, sizeof out.text - (size_t)len, "%" PRIu64 "%c",
                   rest / units[first + 1].seconds, units[first + 1].letter);
    return out;
}

struct phrase phrase_count(uint64_t count, const char *noun) {
    struct phrase out;
    g_snprintf(out.text, sizeof out.text, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
    return out;
}

char *shell_word(const char *text) {
    for (const char *at = text; *at; at++)
        if (!g_ascii_isalnum(*at) && !strchr("-_./:@,+=", *at))
            return g_shell_quote(text);
    return g_strdup(*text ? text : "''");
}
