#include "src/node/copies/meta_copies.h"

#include <sys/stat.h>

#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/base/thread/worker.h"
#include "src/node/copies/copy_choice.h"
#include "src/node/copies/copy_files.h"
#include "src/node/copies/meta_copies_internal.h"

enum {
    INTERVAL_MS = 100,
    WITNESS_INTERVAL_MS = SECOND_MS,
    /* With this many voters, the others can replace one that has lost its log. */
    ENOUGH_NODES = 3,
};

static size_t count_drives(drive_mask drives) {
    return (size_t)__builtin_popcountll(drives);
}

/* A member gets its vote only once it has caught up, so the copies stay until then. */
static size_t count_wanted(struct meta_copies *copies) {
    if (!drive_set_is_enabled(copies->relay.set) || !drive_set_has_drives(copies->relay.set))
        return 0;
    AUTO_ROSTER roster = cluster_roster(copies->cluster);
    struct consensus_status status;
    cluster_read_status(copies->cluster, &status);
    size_t active = 0;
    size_t voters = 0;
    for (size_t i = 0; i < roster->count; i++) {
        active += roster->members[i].state == MEMBER_ACTIVE && !roster->members[i].is_out;
        voters += consensus_find_voter_role(&status, roster->members[i].id).voter_role ==
                  VOTER_ROLE_VOTER;
    }
    /* Each node has the metadata once, so too few of them do not reach the parity either. */
    copies->is_wanted =
        active < MAX(ENOUGH_NODES, roster->copies) || (copies->is_wanted && voters < ENOUGH_NODES);
    return copies->is_wanted ? MAX(roster->copies, 2) - 1 : 0;
}

/* A drive that has been away may have come back with other files. */
static void note_absences(struct meta_copies *copies) {
    drive_mask steady = 0;
    FOR_EACH_DRIVE(drive, copies->relay.set) {
        struct copy_slot *slot = &copies->slots[drive->slot];
        uint64_t returns = drive->returns;
        if (slot->returns != returns)
            *slot = (struct copy_slot){.returns = returns};
        else if (drive_is_sound(drive))
            steady |= DRIVE_BIT(drive);
    }
    log_relay_drop(&copies->relay, ~steady);
}

static drive_mask choose(struct meta_copies *copies, size_t wanted, drive_mask resumable) {
    struct copy_candidate candidates[DRIVE_SLOTS];
    size_t count = 0;
    drive_mask current = meta_copies_current(copies);
    FOR_EACH_DRIVE(drive, copies->relay.set) {
        bool has_room = (current | resumable) & DRIVE_BIT(drive) ||
                        drive->free_bytes > copies->state_file_bytes;
        if (!drive->is_built_in && drive_is_in_service(drive) && has_room &&
            clock_monotonic_ms() >= copies->slots[drive->slot].retry_at_ms)
            candidates[count++] =
                (struct copy_candidate){drive->slot, drive->device, drive->free_bytes,
                                        current & DRIVE_BIT(drive), resumable & DRIVE_BIT(drive)};
    }
    return copy_choice_pick(candidates, count, wanted, copies->data_device);
}

/* What was only begun is deleted in any case, since it may fill its drive. */
static void delete_stale(struct meta_copies *copies, bool spares_complete) {
    FOR_EACH_DRIVE(drive, copies->relay.set) {
        struct copy_slot *slot = &copies->slots[drive->slot];
        if (drive->is_built_in || slot->is_clean || !drive_is_sound(drive) ||
            copies->relay.copies & DRIVE_BIT(drive))
            continue;
        g_autoptr(GBytes) identity = NULL;
        struct error ignored;
        if (spares_complete &&
            (!copy_file_read(drive, COPY_IDENTITY, 0, 1, &identity, &ignored) || identity))
            continue;
        slot->is_clean = copy_file_clear(drive, false, &ignored);
    }
}

/* Returns the last entry that the states of all current copies include. */
static uint64_t oldest_state_index(const struct meta_copies *copies) {
    uint64_t index = UINT64_MAX;
    FOR_EACH_SLOT(slot, copies->relay.copies) {
        index = MIN(index, copies->slots[slot].state_index);
    }
    return index;
}

static void set_gauge(struct meta_copies *copies) {
    peers_set_gauge(cluster_peers(copies->cluster), GAUGE_METADATA_COPIES,
                    count_drives(meta_copies_current(copies)));
}

static void update(struct meta_copies *copies, drive_mask resumable) {
    note_absences(copies);
    size_t wanted = count_wanted(copies);
    drive_mask chosen = choose(copies, wanted, resumable);
    /* Each round either completes a copy or rules out a drive, unless drives keep failing. */
    for (size_t round = 0; round < DRIVE_SLOTS && !copies->is_stopping; round++) {
        drive_mask lacking = chosen & ~meta_copies_current(copies);
        if (!lacking)
            break;
        log_relay_drop(&copies->relay, lacking);
        meta_copies_build(copies, lacking, resumable);
        resumable &= ~lacking;
        chosen = choose(copies, wanted, resumable);
    }
    bool is_settled = !wanted || (chosen && !(chosen & ~meta_copies_current(copies)));
    if (is_settled)
        log_relay_drop(&copies->relay, ~chosen);
    consensus_hold_log(cluster_consensus(copies->cluster), oldest_state_index(copies));
    delete_stale(copies, !is_settled);
    set_gauge(copies);
}

void meta_copies_update(struct meta_copies *copies) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&copies->lock);
    update(copies, 0);
}

static void renew_if_due(struct meta_copies *copies) {
    uint64_t index = cluster_progress(copies->cluster).index;
    struct copy_age age = {
        copies->state_file_bytes,
        copies->state_plain_bytes,
        copies->log_bytes_at_start + copies->relay.written_bytes - copies->written_bytes_at_renewal,
        index - MIN(index, oldest_state_index(copies)),
    };
    /* The size of a resumed copy's state is known only once it is verified. */
    if (!meta_copies_current(copies) || !age.plain_bytes || !copy_choice_is_renewal_due(age) ||
        clock_monotonic_ms() < copies->renew_at_ms)
        return;
    consensus_seal_log(cluster_consensus(copies->cluster));
    struct error err;
    if (meta_copies_renew(copies, &err) || copies->is_stopping)
        return;
    log_error("%s", err.cause);
    copies->renew_at_ms = clock_monotonic_ms() + MINUTE_MS;
}

static void keep(void *context) {
    struct meta_copies *copies = context;
    if (!drive_set_has_drives(copies->relay.set))
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&copies->lock);
    renew_if_due(copies);
    update(copies, 0);
    meta_copies_verify_if_due(copies);
}

/* This has a thread of its own, so that a failure shows while a large copy is being made. */
static void report(void *context) {
    struct meta_copies *copies = context;
    set_gauge(copies);
    if (!drive_set_has_drives(copies->relay.set) || clock_monotonic_ms() < copies->witness_due_ms)
        return;
    log_relay_witness(&copies->relay);
    copies->witness_due_ms = clock_monotonic_ms() + WITNESS_INTERVAL_MS;
}

static bool renew_for_purge(void *context, struct error *err) {
    struct meta_copies *copies = context;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&copies->lock);
    if (!meta_copies_renew(copies, err))
        return false;
    update(copies, 0);
    return true;
}

static void begin_frame(void *copies, const struct journal_frame *frame) {
    log_relay_begin(&((struct meta_copies *)copies)->relay, frame);
}

static void end_frame(void *copies, const struct journal_frame *frame) {
    log_relay_end(&((struct meta_copies *)copies)->relay, frame);
}

static void resume(struct meta_copies *copies) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&copies->lock);
    drive_mask resumable = 0;
    FOR_EACH_DRIVE(drive, copies->relay.set) {
        copies->slots[drive->slot].returns = drive->returns;
        if (!drive->is_built_in && meta_copies_can_resume(copies, drive))
            resumable |= DRIVE_BIT(drive);
    }
    update(copies, resumable);
    /* A copy that is away may have begun the next segment, with a frame that this log never got.
     * It would seem the later one for as long as this log stayed in the segment before. */
    consensus_seal_log(cluster_consensus(copies->cluster));
}

struct meta_copies *meta_copies_open(struct cluster *cluster, const struct drive_set *drives,
                                     const struct data_folder *folder, struct scrub *scrub) {
    struct meta_copies *copies = g_new0(struct meta_copies, 1);
    copies->cluster = cluster;
    copies->scrub = scrub;
    struct stat status;
    if (stat(folder->path, &status) == 0)
        copies->data_device = status.st_dev;
    log_relay_init(&copies->relay, drives, folder);
    struct log_keeper keeper = {{begin_frame, end_frame, copies}, renew_for_purge};
    copies->relay.span = consensus_set_keeper(cluster_consensus(cluster), keeper);
    if (drive_set_has_drives(drives))
        resume(copies);
    return copies;
}

void meta_copies_start(struct meta_copies *copies) {
    copies->keeper = worker_start("meta-copies", INTERVAL_MS, keep, copies);
    copies->reporter = worker_start("witness", INTERVAL_MS, report, copies);
}

void meta_copies_stop(struct meta_copies *copies) {
    if (!copies)
        return;
    copies->is_stopping = true;
    worker_stop(g_steal_pointer(&copies->keeper));
    worker_stop(g_steal_pointer(&copies->reporter));
}

void meta_copies_free(struct meta_copies *copies) {
    if (!copies)
        return;
    log_relay_witness(&copies->relay);
    g_free(copies);
}
