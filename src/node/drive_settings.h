/* drive_settings.h holds what the options say about a node's drives and the store's layout.
 * src/cli/options/drive_options.h fills it in.
 *
 * Threads: The settings do not change once the node has started, so any thread may read them. */
#pragma once

#include "src/drive/drive_set.h"

struct drive_settings {
    struct drive_paths given;
    const char *zone; /* Empty if it is not given. */
    uint64_t parity;  /* 0 if it is not given. */
    uint64_t heal_after_ms;
};
