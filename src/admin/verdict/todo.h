/* todo.h is the list of what an operator must act on, which the status carries as "todo". The rules
 * that fill it are in todo_cluster.h and todo_store.h.
 *
 * Invariants: A command can be pasted as it is, has no blank to fill in, and destroys nothing.
 *
 * Threads: A list belongs to one thread. */
#pragma once

#include "src/admin/verdict/verdict.h"
#include "src/base/error.h"

/* Adds an item to the array, behind those that are as grave. `command` is what follows "talus
 * admin", or NULL if no command helps. */
void todo_add(json_t *todo, enum tone tone, const char *command, const char *format, ...)
    PRINTF(4, 5);
enum tone todo_worst_tone(const json_t *todo);

/* Returns the words with one argument behind them, quoted if a shell needs that. The caller frees
 * the result. */
char *todo_command(const char *words, const char *argument);
