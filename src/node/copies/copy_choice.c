#include "src/node/copies/copy_choice.h"

enum {
    LOG_BYTES_MIN = MIB,
    /* The journal has a slot in memory for each entry. */
    LOG_ENTRIES_MAX = 1000000,
};

static unsigned rank(const struct copy_candidate *candidates, size_t count, size_t position,
                     drive_mask picked, uint64_t data_device) {
    const struct copy_candidate *own = &candidates[position];
    bool is_alone = own->device != data_device;
    for (size_t i = 0; i < count; i++)
        is_alone &= !(picked & DRIVE_BIT(&candidates[i])) || candidates[i].device != own->device;
    return 8U * is_alone + 4U * (own->device != data_device) + 2U * own->is_current +
           own->is_resumable;
}

drive_mask copy_choice_pick(const struct copy_candidate *candidates, size_t count, size_t wanted,
                            uint64_t data_device) {
    drive_mask picked = 0;
    for (size_t round = 0; round < MIN(wanted, count); round++) {
        const struct copy_candidate *best = NULL;
        unsigned best_rank = 0;
        for (size_t i = 0; i < count; i++) {
            unsigned own_rank = rank(candidates, count, i, picked, data_device);
            if (picked & DRIVE_BIT(&candidates[i]))
                continue;
            if (!best || own_rank > best_rank ||
                (own_rank == best_rank && candidates[i].free_bytes > best->free_bytes)) {
                best = &candidates[i];
                best_rank = own_rank;
            }
        }
        picked |= best ? DRIVE_BIT(best) : 0;
    }
    return picked;
}

/* The cost of a renewal thus stays in proportion to the writes, however well the rows compress. */
bool copy_choice_is_renewal_due(struct copy_age age) {
    uint64_t due_bytes = MAX(age.file_bytes / 2, age.plain_bytes / 16);
    return age.log_bytes > MAX(due_bytes, LOG_BYTES_MIN) || age.log_entries > LOG_ENTRIES_MAX;
}
