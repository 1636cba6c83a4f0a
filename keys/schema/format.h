/* format.h defines the store's format level, which says what its nodes may write and send.
 *
 * Invariants: The level only rises. A node accepts everything up to FORMAT_NEWEST, whatever the
 * store's level is. A store without the FORMAT_KEY row is at FORMAT_OLDEST.
 *
 * Threads: This header holds only constants. */
#pragma once

#include "src/base/slice.h"

/* The row's value is the level, as number_encode writes it. */
#define FORMAT_KEY SLICE("!cluster|format")

/* docs/formats.md lists what each level adds. These numbers are stored. */
enum format_level {
    FORMAT_1 = 1,
    FORMAT_2 = 2,
    FORMAT_OLDEST = FORMAT_1,
    FORMAT_NEWEST = FORMAT_2,
};
