/* wording.h writes sizes, spans of time and shell words as a person reads them.
 *
 * Threads: These functions are pure, so any thread may call them. */
#pragma once

#include <stdint.h>

struct phrase {
    char text[64];
};

/* As "0 B" or "1.5 MiB". */
struct phrase phrase_size(uint64_t bytes);
/* As "45s" or "2h5m": the two largest units, in the form that options take. */
struct phrase phrase_span(uint64_t seconds);
/* As "1 bucket" or "2 buckets". */
struct phrase phrase_count(uint64_t count, const char *noun);

/* Quotes the text only if a shell needs that. The caller frees the result. */
char *shell_word(const char *text);
