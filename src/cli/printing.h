/* printing.h prints a command's report, as text for people or as JSON.
 *
 * Invariants: Control characters are escaped, so no name can forge a line or control the terminal.
 *
 * Threads: These functions keep no state. Only one thread should print at a time. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "src/base/slice.h"

/* As text, the JSON keys, less their units, serve as labels, and a list of objects becomes a table.
 * A "summary" is printed without a label. */
void print_report(json_t *report, bool as_json);
/* The caller frees what these two return. The text must be UTF-8. */
char *print_text(struct slice text);
char *print_value(const char *key, const json_t *value);

enum {
    PAGE_WIDTH = 80
};
/* Prints `lead` and then the text, which goes on at `indent` wherever it would pass PAGE_WIDTH. */
void print_wrapped(const char *lead, int indent, const char *text);
