/* power.h: what a disk could hold after a power cut.
 * A file keeps the length that it had at its last sync, and exists only if its folder was synced
 * with it. Removals and holes take effect at once, which is the worst case for them. */
#pragma once

#include "tests/unit/support/node.h"

/* Call before the first file is written. */
void power_watch(void);
void power_note_sync(int fd);
/* While held, LevelDB's flushes wait, so its old log stays the only copy of its rows. */
void hold_table_syncs(bool held);
size_t power_syncs_below(const char *path);

enum survivors {
    ONLY_SYNCED,
    /* The kernel has written back the newest log of each LevelDB, and nothing else. */
    NEWEST_LOGS_TOO,
    /* As after kill -9. */
    ALL_WRITTEN,
};

/* Returns a new folder. */
const char *power_image(const char *folder, enum survivors survivors);

/* As NODE_TEST, with the power watched. */
#define POWER_TEST_TIMES(name, times) \
    TEST_WITH(name, .runs = (times), .set_up = node_create_watched, .tear_down = node_close)
#define POWER_TEST(name) POWER_TEST_TIMES(name, 1)

void node_create_watched(void);
/* Closes the node, and opens it in that folder. */
void node_boot_image(const char *image);
void cut_power(enum survivors survivors);
