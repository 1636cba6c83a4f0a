/* option_table.h: each option's name, default and help, and the commands that take it. */
#pragma once

#include "src/cli/options/options.h"

enum {
    /* No variable or config file sets it. Nobody must come to force a delete, or give users one
     * key, by a setting that they forgot. */
    ONLY_AS_FLAG = 1 << 15
};

struct option_row {
    const char *name;
    unsigned commands;       /* Those that take it as a flag, and ONLY_AS_FLAG. */
    const char *placeholder; /* NULL for a switch. */
    const char *fallback;
    const char *help;
};

extern const struct option_row option_rows[OPTIONS];
