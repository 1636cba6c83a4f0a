/* status_page.h writes a node's status as a page for a person: the verdict, the space, what needs
 * doing, and what is under way.
 *
 * Invariants: What is zero or absent is left out, so the short status of a node that is being
 * rebuilt makes a page too. Control characters are escaped.
 *
 * Threads: This function is pure, so any thread may call it. */
#pragma once

#include <jansson.h>

/* How the reader has reached the node, so that a command on the page reaches the same one. */
struct invocation {
    const char *program; /* Takes the place of "talus". */
    const char *flags;   /* Each with a space before it. */
};

/* The caller frees the result. */
char *status_page(const json_t *status, struct invocation invocation);
