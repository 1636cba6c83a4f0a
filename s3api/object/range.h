/* range.h: the Range header and x-amz-copy-source-range. Pure. */
#pragma once

#include "src/object/read/reader.h"

enum range_answer {
    RANGE_WHOLE, /* Absent, malformed or of several ranges: S3 sends the whole object. */
    RANGE_PART,
    RANGE_OUTSIDE,
};

/* Sets *out only with RANGE_PART. */
enum range_answer range_resolve(struct slice header, uint64_t size, struct byte_range *out);
/* Accepts bytes=FIRST-LAST alone. */
MUST_USE bool range_parse_closed(struct slice header, struct byte_range *out);
