#include "src/base/progress_bar.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "src/base/clock.h"
#include "src/base/compiler.h"

#define ERASE_LINE "\r\033[K"

enum {
    REDRAW_MS = 100
};

static atomic_bool is_shown;
static _Atomic uint64_t began_ms;
static _Atomic uint64_t drawn_ms;

void progress_bar_show(const char *task, uint64_t done, uint64_t total) {
    uint64_t now_ms = clock_monotonic_ms();
    if (now_ms - drawn_ms < REDRAW_MS)
        return;
    drawn_ms = now_ms;
    if (!isatty(STDERR_FILENO))
        return;
    if (!began_ms)
        began_ms = now_ms;
    uint64_t seconds = (now_ms - began_ms) / SECOND_MS;
    char share[sizeof " 100%"] = "";
    if (total)
        g_snprintf(share, sizeof share, " %.0f%%",
                   100.0 * (double)MIN(done, total) / (double)total);
    fprintf(stderr, ERASE_LINE "%" PRIu64 ":%02" PRIu64 " %s%s", seconds / 60, seconds % 60, task,
            share);
    is_shown = true;
}

void progress_bar_clear(void) {
    if (atomic_exchange(&is_shown, false))
        fputs(ERASE_LINE, stderr);
}
