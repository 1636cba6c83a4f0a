/* disk_usage.h: what every byte in the data folder is there for.
 * Invariants: The parts add up to the total, which is what `du` counts.
 * Threads:    Any. Callers take turns. */
#pragma once

#include "src/audit/chunk_usage.h"

/* They follow those of enum share. */
enum disk_part {
    PART_DEAD = SHARES,
    PART_METADATA,
    PART_INDEX,
    PART_LOG,
    PART_OTHER,
    DISK_PARTS
};

extern const char *const disk_part_names[DISK_PARTS];

struct account {
    uint64_t total_bytes;
    uint64_t part_bytes[DISK_PARTS];
    struct shares shares;
    uint64_t sorted_ms; /* When the shares were measured, in Unix time. */
};

/* Remembers shares that took long to measure, so that asking often costs little. Zeroed, it is
 * ready. */
struct accountant {
    GMutex lock;
    struct account last;
    uint64_t fresh_until_ms;
};

MUST_USE bool account_take(struct accountant *accountant, const struct copies *copies,
                           struct account *out, struct error *err);
