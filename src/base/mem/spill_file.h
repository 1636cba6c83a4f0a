/* spill_file.h provides a temporary file that is written once and then read once, both
 * sequentially. A spool moves its bytes to such a file when memory is short.
 *
 * Invariants: The file has no name, so nothing is left of it after a crash. It is encrypted with a
 * key that exists only in memory, so the bytes of an encrypted upload never reach the disk in the
 * clear.
 *
 * Threads: Only one thread at a time may use a file. */
#pragma once

#include "src/base/error.h"
#include "src/base/slice.h"

struct spill;

MUST_USE bool spill_file_open(const char *folder, struct spill **out, struct error *err);
/* Accepts NULL. */
void spill_file_close(struct spill *spill);
typedef struct spill spill_file_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spill_file_t, spill_file_close)

MUST_USE bool spill_file_write(struct spill *spill, struct slice bytes, struct error *err);
/* The read that reaches the end fails if any byte has changed. */
MUST_USE bool spill_file_read(struct spill *spill, char *out, size_t len, struct error *err);
