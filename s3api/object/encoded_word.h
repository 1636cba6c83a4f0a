/* encoded_word.h: RFC 2047's words, in which S3 sends metadata that is not ASCII. Pure. */
#pragma once

#include "src/base/arena.h"

/* The text is UTF-8. If it is ASCII it stays as it is, and else it becomes one word. */
struct slice encoded_word_of_text(struct arena *arena, struct slice text);
/* The same for the bytes of a header, which S3 reads as Latin-1. */
struct slice encoded_word_of_header(struct arena *arena, struct slice bytes);
/* False unless all of the value is one word that holds UTF-8. */
MUST_USE bool encoded_word_decode(struct arena *arena, struct slice value, struct slice *out);
