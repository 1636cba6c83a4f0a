/* mirror_plan.h decides on how many drives a pack lies and on which, and when it must be healed. A
 * pack's mirrors are chosen when it is created, and it never gets another. To heal a pack is to
 * move its live records to a new one.
 *
 * Invariants: No record moves to a pack with fewer copies than it has, unless it has more than are
 * asked for.
 *
 * Threads: These functions are pure, so any thread may call them. */
#pragma once

#include "src/drive/mirrored_file.h"

#define BUILT_IN_BIT ((drive_mask)1)

static inline size_t mirror_count(drive_mask drives) {
    return (size_t)__builtin_popcountll(drives);
}

/* Where one pack lies. The last three masks are parts of the first. */
struct mirror_masks {
    drive_mask present; /* These have a file of the pack, or had one when they were last seen. */
    drive_mask known;   /* The index has seen what is in the file, so the cleaner may touch it. */
    drive_mask whole;   /* The file has every live record, as far as is known. */
    drive_mask behind;  /* The file has missed a cleaning, and may hold deleted bytes. */
};

struct pack_mirrors {
    uint32_t pack;
    struct mirror_masks on;
    /* Dead records count until the cleaner has seen them. It is 0 if only damaged ones are left. */
    uint64_t live_bytes;
};

/* The node's drives at one moment. A drive that was removed is in no mask. */
struct drive_view {
    size_t wanted_copies;
    drive_mask existing;
    drive_mask readable;
    drive_mask sound;
    drive_mask awaited; /* These are not sound, but may return before they are replaced. */
    drive_mask active;
    drive_mask draining;
    drive_mask roomy;       /* These are sound and active, and take new data. */
    drive_mask has_reserve; /* These are sound and active, and have room for the cleaner. */
};

/* Returns how many copies a record should have, as far as the node has the drives. */
size_t mirror_plan_asked(const struct drive_view *view);
/* Returns how many mirrors a new pack gets if it may lie on `eligible`. */
size_t mirror_plan_width(const struct drive_view *view, drive_mask eligible);
size_t mirror_plan_copies(const struct drive_view *view, const struct pack_mirrors *mirrors);
/* Returns the least number of mirrors that a pack must have to take this one's records. */
size_t mirror_plan_least_width(const struct drive_view *view, const struct pack_mirrors *mirrors);
/* Returns whether the pack lacks a copy, has a damaged one, or has one on a draining drive. */
bool mirror_plan_is_unhealed(const struct drive_view *view, const struct pack_mirrors *mirrors);
/* Returns whether healing it is possible and should wait no longer. */
bool mirror_plan_is_due(const struct drive_view *view, const struct pack_mirrors *mirrors);

struct mirror_candidate {
    size_t slot;
    uint64_t free_bytes;
    uint64_t device; /* 0 if it is not known. */
    bool is_full;
    double luck; /* Random, above 0 and at most 1. */
};

/* Chooses `width` of the candidates, each with a chance in proportion to its free space. Drives
 * that are full come last, and before them those on a file system that was chosen already. */
drive_mask mirror_plan_choose(const struct mirror_candidate *candidates, size_t count,
                              size_t width);
