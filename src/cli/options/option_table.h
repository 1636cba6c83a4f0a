/* option_table.h declares the table of every option's name, default and help, and of the commands
 * that take it. options.c parses by this table.
 *
 * Threads: The table is constant, so any thread may read it. */
#pragma once

#include "src/cli/options/options.h"

enum {
    /* No variable or config file can set such an option. Otherwise a forgotten setting could force
     * a delete, or give several users the same key. */
    ONLY_AS_FLAG = 1 << 15,
    IS_LIST = 1 << 14, /* The flag may be repeated, and its values are joined by commas. */
};

struct option_row {
    const char *name;
    unsigned commands;       /* A mask of enum command, and of the two bits above. */
    const char *placeholder; /* NULL for a switch. */
    const char *fallback;
    const char *help;
};

extern const struct option_row option_rows[OPTIONS];
