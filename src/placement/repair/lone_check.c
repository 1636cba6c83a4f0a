#include "src/placement/repair/lone_check.h"

#include "src/base/clock.h"
#include "src/pack/chunk_store_internal.h"

static struct index *index_of(const struct lone_check *check) {
    return check->replicas->chunk_store->index;
}

struct lone_check lone_check_begin(struct replicas *replicas, const struct roster *roster) {
    return (struct lone_check){replicas, roster, index_damage_count(replicas->chunk_store->index)};
}

static bool is_in_trouble(const struct drive *drive) {
    return drive->role != DRIVE_REMOVED && !drive_is_sound(drive);
}

/* The rows of a pack that has vanished from all its drives are not marked as damaged. */
static bool has_sign_of_loss(const struct replicas *replicas) {
    return replicas->repair_requests || replicas->missing_reads ||
           drive_set_select(replicas->drives, is_in_trouble) ||
           chunk_store_stats(replicas->chunk_store).least_copies == 0;
}

uint64_t lone_check_time_left_ms(const struct lone_check *check, uint64_t interval_ms) {
    struct checked_mark mark = index_checked_mark(index_of(check));
    uint64_t now_ms = clock_wall_ms();
    if (check->roster->count != 1 || mark.roster_version != check->roster->versionstamp ||
        mark.wall_ms == 0 || mark.wall_ms > now_ms || has_sign_of_loss(check->replicas))
        return 0;
    return interval_ms - MIN(now_ms - mark.wall_ms, interval_ms);
}

void lone_check_end(const struct lone_check *check, bool has_found_all) {
    struct checked_mark mark = {has_found_all ? clock_wall_ms() : 0, check->roster->versionstamp};
    if (check->roster->count == 1)
        index_set_checked_mark(index_of(check), mark, check->damage_count);
}
