/* log.h writes the process's log to standard error, one line for each event, as text or as JSON.
 *
 * Invariants: Control characters are escaped, so no name in a message can forge a line.
 *
 * Threads: Any thread may log. The two setters must be called before any other thread logs. */
#pragma once

#include <stdbool.h>

#include "src/base/compiler.h"

#define log_info(...) log_line("info", NULL, __VA_ARGS__)
#define log_warning(...) log_line("warning", NULL, __VA_ARGS__)
#define log_error(...) log_line("error", NULL, __VA_ARGS__)
#define log_request_info(request_id, ...) log_line("info", request_id, __VA_ARGS__)
#define log_request_error(request_id, ...) log_line("error", request_id, __VA_ARGS__)

void log_line(const char *level, const char *request_id, const char *format, ...) PRINTF(3, 4);
/* For faults after which going on could lose data. Exits with status 1 and flushes nothing. */
_Noreturn void log_fatal(const char *format, ...) PRINTF(1, 2);

void log_set_json(bool is_json);
void log_set_fatal_cleanup(void (*cleanup)(void));
