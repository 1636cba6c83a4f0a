/* range.h parses the Range and x-amz-copy-source-range headers.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/read/reader.h"

enum range_answer {
    RANGE_WHOLE, /* The header is absent, malformed or has several ranges: send everything. */
    RANGE_PART,
    RANGE_OUTSIDE,
};

/* Sets *out only with RANGE_PART. */
enum range_answer range_resolve(struct slice header, uint64_t size, struct byte_range *out);
/* Accepts only the form bytes=FIRST-LAST, with both bounds. */
MUST_USE bool range_parse_closed(struct slice header, struct byte_range *out);
