/* log.h: one line an event, on standard error.
 * Invariants: Control characters are escaped, so no name can forge a line.
 * Threads:    Any. */
#pragma once

#include "src/base/attributes.h"

#define log_info(...) log_line("info", __VA_ARGS__)
#define log_warning(...) log_line("warning", __VA_ARGS__)
#define log_error(...) log_line("error", __VA_ARGS__)
void log_line(const char *level, const char *format, ...) PRINTF(2, 3);

/* For faults after which going on could lose data. Exits with status 1 and flushes nothing. */
_Noreturn void log_fatal(const char *format, ...) PRINTF(1, 2);
