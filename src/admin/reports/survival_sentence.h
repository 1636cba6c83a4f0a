/* survival_sentence.h puts what the store survives into the sentence that opens its status.
 *
 * Threads: This function is pure, so any thread may call it. */
#pragma once

#include "src/layout/survival.h"

/* The caller frees the result. */
char *survival_sentence(const struct survival *survival, bool has_unreadable_data);
/* The same without a subject or a full stop, as in "survives 2 more drive failures". */
char *survival_clause(const struct survival *survival);
