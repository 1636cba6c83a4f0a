/* parameters.h parses header values that have parameters, such as `form-data; name="file";
 * filename=a.txt`.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/base/arena.h"

/* Returns what precedes the parameters, trimmed: `form-data` in the example above. */
struct slice parameters_main_value(struct slice value);
/* Finds a parameter by its name, in any case. *out is the unquoted value, or absent if there is no
 * such parameter. Returns false if a quote is left open or the name occurs twice. */
MUST_USE bool parameters_find(struct slice value, const char *name, struct arena *arena,
                              struct slice *out);
