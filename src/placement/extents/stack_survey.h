/* stack_survey.h finds out whether chunks that lie in extents can be read, for searches through a
 * whole store. It reads a stack only if its extent is known to be damaged, or lacks files.
 *
 * Threads: One thread at a time may use a survey. */
#pragma once

#include "src/placement/extents/extent_read.h"

/* A zeroed struct is ready for use. */
struct stack_survey {
    GHashTable *whole_extents;
    struct stack_place place; /* Of the last chunk's stack. */
    bool is_whole;
    struct stack_copy copy; /* Of that stack, if its extent is not whole. */
};

void stack_survey_release(struct stack_survey *survey);
/* Returns whether the chunk lies in an extent, and the drives that are up can give it. */
bool stack_survey_finds(struct replicas *replicas, struct stack_survey *survey,
                        const struct sha256 *sha);
