/* spelling.h: finds the valid word that a mistyped one is nearest to. Pure. */
#pragma once

#include "src/base/slice.h"

struct suggestion {
    struct slice typed;
    const char *nearest; /* NULL until a word has been offered. */
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *word);
