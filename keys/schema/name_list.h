/* name_list.h encodes a small set of names, such as the groups of a user, as one byte string.
 *
 * Invariants: The names are in byte order and each is there once, so equal sets have equal bytes.
 * An absent or empty slice is the empty set.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/base/arena.h"
#include "src/base/codec.h"

/* Takes the first name off the list. It borrows from the list. */
bool name_list_next(struct slice *list, struct slice *name);
size_t name_list_count(struct slice list);
bool name_list_has(struct slice list, struct slice name);
/* Returns the list with the name, or without it. */
struct slice name_list_set(struct arena *arena, struct slice list, struct slice name, bool is_in);
/* Reads a list that codec_put_bytes wrote, and fails the cursor unless it is well formed. */
struct slice name_list_take(struct cursor *cursor);
