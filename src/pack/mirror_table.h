/* mirror_table.h remembers on which drives each pack lies. For a pack that is not on the built-in
 * drive it keeps a row in the index, so that it knows this of a drive that is away at a start.
 *
 * Invariants: A mirror stops being whole before the index points at a record that it lacks. A pack
 * stays in the table until no drive has a file of it, so a stale file is known when it returns.
 *
 * Threads: Any thread may call these functions, also during an edit of the index. */
#pragma once

#include "src/pack/index.h"
#include "src/pack/mirror_plan.h"

enum {
    /* The cleaner needs this much free space where it moves records to. */
    MOVE_ROOM_BYTES = 24 * MIB
};

struct mirror_summary {
    size_t least_copies; /* SIZE_MAX if no pack is live. */
    uint64_t unhealed_bytes;
};

struct mirror_table {
    struct drive_set *drives;
    struct index *index;
    atomic_size_t wanted_copies;
    _Atomic drive_mask awaited;
    _Atomic drive_mask scanned; /* Their packs have been compared with the table since the start. */
    _Atomic drive_mask unindexed; /* These have been away since the index was rebuilt. */
    atomic_bool has_mirrors; /* Some pack lies, or once lay, on a drive that is not built in. */
    counter_t damaged_mirrors;

    GMutex lock; /* Guards all below. */
    GTree *packs;
    bool has_summary;
    struct drive_view summary_view;
    struct mirror_summary summary;
};

/* Loads the rows. The packs of the built-in drive enter when it is scanned. */
MUST_USE bool mirror_table_open(struct mirror_table *table, struct drive_set *drives,
                                struct index *index, struct error *err);
/* Accepts a zeroed table. */
void mirror_table_close(struct mirror_table *table);

struct drive_view mirror_table_view(const struct mirror_table *table);
/* The result's `pack` is 0 if the table lacks it. Its masks may name drives that were removed. */
struct pack_mirrors mirror_table_get(struct mirror_table *table, uint32_t pack);
/* Returns every struct pack_mirrors, in order of number. */
GArray *mirror_table_list(struct mirror_table *table);
struct mirror_summary mirror_table_summarize(struct mirror_table *table);

/* Enters the pack if it is new. */
void mirror_table_add(struct mirror_table *table, uint32_t pack, struct mirror_masks added);
/* A drive that is no longer present leaves every mask. The built-in drive leaves none. */
void mirror_table_take(struct mirror_table *table, uint32_t pack, struct mirror_masks taken);
void mirror_table_set_live(struct mirror_table *table, uint32_t pack, uint64_t live_bytes);
void mirror_table_add_live(struct mirror_table *table, uint32_t pack, uint64_t bytes);
void mirror_table_forget(struct mirror_table *table, uint32_t pack);
void mirror_table_set_unindexed(struct mirror_table *table, drive_mask drives);
