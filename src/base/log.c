#include "src/base/log.h"

#include <jansson.h>
#include <stdio.h>
#include <unistd.h>

#include "src/base/clock.h"
#include "src/base/date.h"
#include "src/base/progress_bar.h"

static bool writes_json;
static void (*fatal_cleanup)(void);

void log_set_json(bool is_json) {
    writes_json = is_json;
}

void log_set_fatal_cleanup(void (*cleanup)(void)) {
    fatal_cleanup = cleanup;
}

static char *format_json(const char *level, const char *request_id, const char *text) {
    g_autofree char *message = g_utf8_make_valid(text, -1);
    json_auto_t *event = json_pack("{ss ss ss* ss}", "time", date_iso(clock_wall_ms()).text,
                                   "level", level, "request_id", request_id, "message", message);
    return json_dumps(event, JSON_COMPACT | JSON_ENSURE_ASCII);
}

static char *format_text(const char *level, const char *request_id, const char *text) {
    g_autofree char *escaped = g_strescape(text, "\"");
    struct date_text now = date_iso(clock_wall_ms());
    if (request_id)
        return g_strdup_printf("%s %s request %s: %s", now.text, level, request_id, escaped);
    return g_strdup_printf("%s %s %s", now.text, level, escaped);
}

static void write_line(const char *level, const char *request_id, const char *format,
                       va_list arguments) {
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_autofree char *line = (writes_json ? format_json : format_text)(level, request_id, text);
    progress_bar_clear();
    fprintf(stderr, "%s\n", line);
}

void log_line(const char *level, const char *request_id, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(level, request_id, format, arguments);
    va_end(arguments);
}

void log_fatal(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line("fatal", NULL, format, arguments);
    va_end(arguments);
    if (fatal_cleanup)
        fatal_cleanup();
    _exit(1);
}
