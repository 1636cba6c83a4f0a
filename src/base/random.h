/* random.h: unpredictable bytes from the kernel, for ids and keys. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* At most 256 bytes. */
void random_fill(void *out, size_t len);
/* Never 0. */
uint64_t random_id(void);
