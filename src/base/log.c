#include "src/base/log.h"

#include <stdio.h>
#include <unistd.h>

#include "src/base/clock.h"
#include "src/base/date.h"

static void write_line(const char *level, const char *format, va_list arguments) {
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_autofree char *escaped = g_strescape(text, "\"");
    fprintf(stderr, "%s %s %s\n", date_iso(clock_wall_ms()).text, level, escaped);
}

void log_line(const char *level, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(level, format, arguments);
    va_end(arguments);
}

void log_fatal(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line("fatal", format, arguments);
    va_end(arguments);
    _exit(1);
}
