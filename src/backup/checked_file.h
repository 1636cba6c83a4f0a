/* checked_file.h encodes and decodes the small files of an archive. Each holds one value, followed
 * by its CRC32C.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/schema/value.h"

/* Appends the CRC to a string from value_begin, and hands the string over to the arena. */
struct slice checked_file_end(struct arena *arena, GString *value);
/* Works as value_open does. The cursor ends before the CRC, and starts out failed if the CRC is
 * wrong. */
struct cursor checked_file_open(struct slice content);
