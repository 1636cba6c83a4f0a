/* printing.h: a command's report, for people or as JSON.
 * Invariants: Control characters are escaped, so no name can forge a line or steer a terminal. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "src/base/slice.h"

/* The keys are named to be read, so they serve as labels. A list of objects is a table. */
void print_report(json_t *report, bool as_json);
/* The caller frees what these two return. The text must be UTF-8. */
char *print_text(struct slice text);
char *print_value(const char *key, const json_t *value);
