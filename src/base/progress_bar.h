/* progress_bar.h draws a line on standard error that shows how far a long command has got.
 *
 * Invariants: Nothing is written unless standard error is a terminal.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include <stdint.h>

/* `total` is 0 if it is unknown. Calls are cheap, and most draw nothing. */
void progress_bar_show(const char *task, uint64_t done, uint64_t total);
/* Call before anything else is printed. */
void progress_bar_clear(void);
