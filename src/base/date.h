/* date.h formats and parses the dates of S3 and HTTP, all in UTC.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/base/slice.h"

struct date_text {
    char text[40];
};

/* 2026-01-02T03:04:05.678Z */
struct date_text date_iso(uint64_t unix_ms);
/* Fri, 02 Jan 2026 03:04:05 GMT */
struct date_text date_http(uint64_t unix_ms);
/* 20260102T030405Z */
struct date_text date_basic(uint64_t unix_ms);

/* Dates before 1970 are read as 0. */
MUST_USE bool date_parse_basic(struct slice text, uint64_t *unix_ms);
/* Parses ISO 8601. The text must include a time, which is taken as UTC if it has no zone. */
MUST_USE bool date_parse_iso(struct slice text, uint64_t *unix_ms);
MUST_USE bool date_parse_http(struct slice text, uint64_t *unix_ms);
