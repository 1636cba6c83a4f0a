/* admin_help.h prints the help of `talus admin`: the groups by task, a group's commands, or one
 * command's usage, flags and example.
 *
 * Invariants: The manual page and the completion in scripts/package read this text. A heading ends
 * in a colon. A group, a command or a flag is indented by two spaces, and two or more follow it. An
 * example is indented by four.
 *
 * Threads: These functions keep no state. Only one thread should print at a time. */
#pragma once

#include "src/base/error.h"

/* Returns NULL unless the arguments ask for help, and else the words that say for what. `argv`
 * starts with "admin". Free the result with g_strfreev. */
char **admin_help_find_topic(char **argv);
MUST_USE bool admin_help_print(char **topic, struct error *err);

/* Fails, and says which command these words may have meant. */
MUST_USE bool admin_help_refuse(char **words, struct error *err);
