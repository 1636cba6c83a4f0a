/* attributes.h: short names for the compiler attributes that every layer uses. */
#pragma once

#define MUST_USE __attribute__((warn_unused_result))
#define PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
/* Calls release(&variable) when the variable leaves its scope. */
#define AUTO(release) __attribute__((cleanup(release)))

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define GIB (1024 * (uint64_t)MIB)
