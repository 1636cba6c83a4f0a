/* tables.h looks at the tables that a store consists of, and compacts one level of them at a time.
 * LevelDB's C interface has neither. Only expunge.c uses it.
 *
 * Threads: Any thread may call these functions. A listed table may be gone at any moment. */
#pragma once

#include "src/store/store.h"

struct table {
    uint64_t number; /* No two tables of a running store have the same. */
    int level;
};

/* Returns the current tables as struct table, by level and, below level 0, in the order of keys. */
GArray *tables_list(struct store *store);
/* Returns the deepest level that has a table, and at least 1. */
int tables_deepest_level(struct store *store);
/* Finds the numbers of all table files in the folder, current or not, as uint64_t. */
MUST_USE bool tables_list_files(struct store *store, GArray **out, struct error *err);
/* The key may be that of a deleted row. *out is absent if the table is gone. */
MUST_USE bool tables_read_first_key(struct store *store, uint64_t number, struct arena *arena,
                                    struct slice *out, struct error *err);
/* Merges the level's tables that overlap [first, last] into the next level, once any running flush
 * or compaction has ended. Unlike store_compact, it leaves the newest rows in memory. */
void tables_push_down(struct store *store, int level, struct slice first, struct slice last);
