/* spelling.h finds the valid word that is nearest to a mistyped one, for error messages. The caller
 * sets `typed`, offers each valid word, and then reads `nearest`.
 *
 * Threads: A suggestion belongs to one thread. */
#pragma once

#include "src/base/slice.h"

struct suggestion {
    struct slice typed;
    const char *nearest; /* NULL until a word has been offered. */
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *word);
