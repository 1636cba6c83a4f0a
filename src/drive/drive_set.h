/* drive_set.h holds the drives of one node, and keeps the list of them on disk. It matches folders
 * to drives by their identity files, and adds, replaces and removes drives.
 *
 * Invariants: A drive stays in the set until it is removed, whether or not --drive names it. A
 * folder at a path that the list has, or once had, becomes a new drive only on a command, since it
 * may be a mount point whose disk is away. The built-in drive is active exactly while no other
 * takes its place.
 *
 * Threads: Any thread may call these functions on an open set. */
#pragma once

#include "src/drive/drive_list.h"

struct drive_set_settings {
    const char *folder; /* The data folder. */
    struct drive_paths given;
    uint64_t node_id;
    uint64_t lineage;
    uint64_t reserve_bytes; /* For each drive, or RESERVE_AUTO. */
    bool read_only;         /* Nothing is written, and no new drive is made. */
};

struct drive_set {
    struct drive *_Atomic slots[DRIVE_SLOTS];
    bool is_read_only; /* Nothing may be written to any drive but the built-in one. */

    /* Only src/drive/ uses the rest. */
    const char *folder;
    uint64_t reserve_bytes;
    struct worker *prober;
    atomic_bool is_enabled;
    GMutex lock; /* Guards all below. */
    struct drive_list list;
    uint64_t saved_versions[DRIVE_SLOTS]; /* Of the list on each drive. */
};

/* Bit i stands for the drive in slot i. */
typedef uint64_t drive_mask;
#define DRIVE_BIT(drive) ((drive_mask)1 << (drive)->slot)

/* Sets `slot` to that of each drive in the mask, in turn. */
#define FOR_EACH_SLOT(slot, drives) \
    for (drive_mask slots_ = (drives), slot; \
         slots_ && ((slot) = (drive_mask)__builtin_ctzll(slots_), true); slots_ &= slots_ - 1)

/* Returns the first drive from this slot on that is not removed, or NULL. */
struct drive *drive_set_next(const struct drive_set *set, size_t slot);
typedef struct drive drive_t;
/* The built-in drive comes first. */
#define FOR_EACH_DRIVE(each, set) \
    for (drive_t * (each) = drive_set_next(set, 0); (each); \
         (each) = drive_set_next(set, (each)->slot + 1))

/* Returns a set of only the built-in drive, whose files lie in `packs`. Its id is the node's. */
struct drive_set *drive_set_new(const char *packs, uint64_t node_id);
/* Adds the drives that the lists and the settings name. A known drive that cannot be used is
 * missing, and does not make the call fail. They all wait until drive_set_enable. */
MUST_USE bool drive_set_open(struct drive_set *set, const struct drive_set_settings *settings,
                             struct error *err);
/* Call this once the store is at format 2. */
void drive_set_enable(struct drive_set *set);
bool drive_set_is_enabled(const struct drive_set *set);
/* Accepts NULL. */
void drive_set_free(struct drive_set *set);

static inline struct drive *drive_set_built_in(const struct drive_set *set) {
    return set->slots[0];
}
/* Both return NULL unless such a drive is in the set. */
struct drive *drive_set_find(const struct drive_set *set, uint64_t id);
struct drive *drive_set_find_path(const struct drive_set *set, const char *path);
/* Returns whether it has any drive but the built-in one. */
bool drive_set_has_drives(const struct drive_set *set);
drive_mask drive_set_select(const struct drive_set *set, bool (*is_chosen)(const struct drive *));
/* Returns a sum that rises with every change of the set or of a drive. */
uint64_t drive_set_changes(const struct drive_set *set);
/* Returns an active drive that shares its file system with this one, or NULL. */
struct drive *drive_set_find_neighbour(const struct drive_set *set, const struct drive *drive);

/* These three are the operator's commands, and explain their refusals to the client. To add a
 * drive that is draining, or was removed, makes it active again. A replacement takes an empty
 * folder at the path of a drive that is out of service, and removes that drive. */
MUST_USE bool drive_set_add(struct drive_set *set, const char *path, struct error *err);
MUST_USE bool drive_set_replace(struct drive_set *set, const char *path, struct error *err);
MUST_USE bool drive_set_drain(struct drive_set *set, const char *path, struct error *err);
/* Removes a draining drive. The caller has found that nothing on it is needed. */
MUST_USE bool drive_set_remove(struct drive_set *set, struct drive *drive, struct error *err);

/* For drive_probe.h. The first gives two drives each other's paths, and the second writes the list
 * to the sound drives that lack its newest version. */
void drive_set_swap_paths(struct drive_set *set, struct drive *first, struct drive *second);
void drive_set_spread_list(struct drive_set *set);
