/* encoded_word.h encodes and decodes the "encoded words" of RFC 2047, such as =?UTF-8?B?...?=, in
 * which S3 sends metadata that is not ASCII.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/base/arena.h"

/* Returns ASCII text unchanged, and any other text as one encoded word. The text must be UTF-8. */
struct slice encoded_word_of_text(struct arena *arena, struct slice text);
/* The same for the bytes of a header, which S3 reads as Latin-1. */
struct slice encoded_word_of_header(struct arena *arena, struct slice bytes);
/* Returns false unless the whole value is one encoded word that holds UTF-8. */
MUST_USE bool encoded_word_decode(struct arena *arena, struct slice value, struct slice *out);
