/* compress.h: zstd, with a few contexts shared by all threads so that their memory is bounded.
 * Threads: Any. A call waits for a free context. */
#pragma once

#include "src/base/slice.h"

/* `out` has room for bytes.len. Absent unless the result is at least a sixteenth smaller. */
struct slice compress_if_smaller(struct slice bytes, char *out);
/* The result must be exactly `len` bytes. */
MUST_USE bool decompress_exactly(struct slice compressed, char *out, size_t len);
/* By a sample, whether all byte values are about equally frequent. Only repeats would shrink. */
bool compress_looks_random(struct slice bytes);
