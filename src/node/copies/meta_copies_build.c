/* This file makes a copy of the metadata on a drive, and gives a copy a newer state. */
#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/node/copies/copy_files.h"
#include "src/node/copies/copy_owner.h"
#include "src/node/copies/copy_state.h"
#include "src/node/copies/meta_copies_internal.h"

bool meta_copies_can_resume(struct meta_copies *copies, struct drive *drive) {
    const struct data_folder *folder = copies->relay.folder;
    struct consensus *consensus = cluster_consensus(copies->cluster);
    uint64_t *index = &copies->slots[drive->slot].state_index;
    struct data_folder owner = {0};
    struct error ignored;
    return copy_owner_read_identity(drive, &owner, &ignored) && owner.node_id == folder->node_id &&
           owner.era == folder->era && copy_state_read_index(drive, index, &ignored) &&
           *index >= consensus_hold_log(consensus, 0) && *index <= consensus_reach(consensus);
}

static void give_up_on(struct meta_copies *copies, struct drive *drive, const struct error *err) {
    log_warning("cannot copy the metadata to drive %s: %s", drive->path, err->cause);
    log_relay_drop(&copies->relay, DRIVE_BIT(drive));
}

static bool write_states(struct meta_copies *copies, drive_mask *drives, struct error *err) {
    struct state_writing writing = {copies->relay.set, *drives, .stop = &copies->is_stopping};
    if (!copy_state_write(&writing, cluster_store(copies->cluster), err))
        return false;
    *drives = writing.drives;
    FOR_EACH_SLOT(slot, writing.drives) {
        copies->slots[slot].state_index = writing.index;
    }
    copies->state_file_bytes = writing.file_bytes;
    copies->state_plain_bytes = writing.plain_bytes;
    return true;
}

/* Returns the drives that now have a folder with only a state in it. */
static drive_mask begin_copies(struct meta_copies *copies, drive_mask drives) {
    struct error err;
    drive_mask begun = 0;
    FOR_EACH_DRIVE(drive, copies->relay.set) {
        if (!(drives & DRIVE_BIT(drive)))
            continue;
        if (copy_file_clear(drive, true, &err))
            begun |= DRIVE_BIT(drive);
        else
            give_up_on(copies, drive, &err);
    }
    if (!begun || write_states(copies, &begun, &err))
        return begun;
    if (!copies->is_stopping)
        log_error("cannot copy the metadata to the drives: %s", err.cause);
    return 0;
}

static void finish_copy(struct meta_copies *copies, struct drive *drive, uint64_t resets,
                        bool is_resumed) {
    const struct data_folder *folder = copies->relay.folder;
    uint64_t log_bytes = 0;
    struct error err;
    if (!copy_owner_put_root_keys(folder, drive, &err) ||
        !log_relay_add(&copies->relay, drive, resets, &log_bytes, &err) ||
        !copy_owner_put_identity(folder, drive, &err)) {
        give_up_on(copies, drive, &err);
        return;
    }
    copies->complete |= DRIVE_BIT(drive);
    copies->slots[drive->slot].retry_at_ms = 0;
    if (is_resumed) {
        copies->unverified |= DRIVE_BIT(drive);
        copies->log_bytes_at_start = log_bytes;
    }
    log_info("drive %s has a copy of the metadata", drive->path);
}

void meta_copies_build(struct meta_copies *copies, drive_mask drives, drive_mask resumable) {
    consensus_hold_log(cluster_consensus(copies->cluster), 0);
    uint64_t resets = log_relay_resets(&copies->relay);
    copies->complete &= ~drives;
    drive_mask ready = (drives & resumable) | begin_copies(copies, drives & ~resumable);
    FOR_EACH_SLOT(slot, drives) {
        copies->slots[slot].is_clean = false;
        copies->slots[slot].retry_at_ms = clock_monotonic_ms() + COPY_RETRY_MS;
        if (ready >> slot & 1)
            finish_copy(copies, copies->relay.set->slots[slot], resets, resumable >> slot & 1);
    }
}

bool meta_copies_renew(struct meta_copies *copies, struct error *err) {
    drive_mask current = meta_copies_current(copies);
    drive_mask renewed = current;
    uint64_t written_bytes = copies->relay.written_bytes;
    if (current && !write_states(copies, &renewed, err))
        return error_wrap(err, "renew the copies of the metadata");
    log_relay_drop(&copies->relay, current & ~renewed);
    copies->written_bytes_at_renewal = written_bytes;
    copies->log_bytes_at_start = 0;
    return true;
}
