/* commands.h: the commands of the talus binary. Each takes its arguments from its own name on, and
 * returns the exit status. */
#pragma once

#include <stdlib.h>

#include "src/base/error.h"

enum {
    EXIT_USAGE = 2,
    EXIT_DAMAGE = 3, /* It has done all that it could, and has met damage. */
};

int command_serve(char **argv);
int command_admin(char **argv);
int command_fsck(char **argv);
int command_export(char **argv);
int command_restore(char **argv);
int command_recover(char **argv);

/* Prints the error, with `as_json` on standard output too, and returns the status. */
int command_fail(const struct error *err, bool as_json, int status);
