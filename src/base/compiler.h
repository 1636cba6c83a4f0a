/* compiler.h gives short names to the compiler attributes, and to the units of size and time, that
 * every layer uses.
 *
 * Threads: This header holds only macros. */
#pragma once

#include <stdint.h>
#define MUST_USE __attribute__((warn_unused_result))
#define PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
/* Calls release(&variable) when the variable leaves its scope. */
#define AUTO(release) __attribute__((cleanup(release)))

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define GIB (1024 * (uint64_t)MIB)

#define SECOND_MS ((uint64_t)1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)
