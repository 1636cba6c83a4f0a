/* random.h gets unpredictable bytes from the kernel, for ids and keys.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* `len` must be at most 256. */
void random_fill(void *out, size_t len);
/* Never returns 0. */
uint64_t random_id(void);
