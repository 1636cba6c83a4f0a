/* commands.h declares the commands of the talus binary, among which main.c chooses. Each takes an
 * argv that starts with the command's own name, and returns the exit status.
 *
 * Threads: A process runs one command, on its main thread. */
#pragma once

#include <stdlib.h>

#include "src/base/error.h"

enum {
    EXIT_USAGE = 2,
    EXIT_DAMAGE = 3, /* The command did all that it could, but met damage. */
};

int command_serve(char **argv);
int command_admin(char **argv);
int command_health(char **argv);
int command_fsck(char **argv);
int command_export(char **argv);
int command_restore(char **argv);
int command_recover(char **argv);

/* Prints the error to standard error, and with `as_json` to standard output too. Returns
 * `status`. */
int command_fail(const struct error *err, bool as_json, int status);
