#include "src/node/copies/log_relay.h"

#include "src/base/log.h"
#include "src/node/copies/copy_files.h"
#include "src/node/copies/copy_log.h"
#include "src/node/copies/drive_witness.h"

enum {
    /* The frame that a dropped copy may have, and the first that it lacks. */
    FRAMES_TO_WITNESS = 2
};

void log_relay_init(struct log_relay *relay, const struct drive_set *set,
                    const struct data_folder *folder) {
    /* A start drops the copies on the drives that are away. */
    *relay = (struct log_relay){set, folder, .frames_to_witness = FRAMES_TO_WITNESS};
}

static void drop_locked(struct log_relay *relay, drive_mask drives) {
    if (atomic_fetch_and(&relay->copies, ~drives) & drives)
        relay->frames_to_witness = FRAMES_TO_WITNESS;
}

static void drop_failed(struct log_relay *relay, const struct drive *drive,
                        const struct error *err) {
    log_warning("drive %s no longer has a current copy of the metadata: %s", drive->path,
                err->cause);
    drop_locked(relay, DRIVE_BIT(drive));
}

void log_relay_begin(struct log_relay *relay, const struct journal_frame *frame) {
    g_mutex_lock(&relay->lock);
    if (frame->has_reset) {
        relay->resets++;
        drop_locked(relay, relay->copies);
    }
    if (!relay->copies)
        return;
    g_autoptr(GBytes) bytes = g_bytes_new(frame->bytes.ptr, frame->bytes.len);
    g_autofree char *name = segment_path(COPY_FOLDER, frame->span.last_segment);
    FOR_EACH_SLOT(slot, relay->copies) {
        relay->calls[slot] = copy_file_begin_write(relay->set->slots[slot], WRITE_FRAME, name,
                                                   frame->span.size - frame->bytes.len, bytes);
    }
}

static bool remove_segments(struct drive *drive, uint64_t first, uint64_t end, struct error *err) {
    for (uint64_t number = first; number < end; number++) {
        g_autofree char *name = segment_path(COPY_FOLDER, number);
        if (!copy_file_remove(drive, name, err))
            return false;
    }
    return true;
}

static struct log_position position_of(const struct log_relay *relay, struct journal_span span) {
    return (struct log_position){relay->folder->era, span.last_segment, span.frames};
}

static void witness(struct log_relay *relay, struct journal_span span) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&relay->witness_lock);
    if (log_position_is_before(position_of(relay, relay->witnessed_span),
                               position_of(relay, span))) {
        relay->witnessed_span = span;
        relay->witnesses = 0;
    }
    drive_mask sound = drive_set_select(relay->set, drive_is_sound);
    struct drive_witness newest = {relay->folder->node_id,
                                   position_of(relay, relay->witnessed_span)};
    relay->witnesses &= sound;
    relay->witnesses |= drive_witness_write(relay->set, sound & ~relay->witnesses, newest);
}

void log_relay_end(struct log_relay *relay, const struct journal_frame *frame) {
    for (size_t slot = 0; slot < DRIVE_SLOTS; slot++) {
        if (!relay->calls[slot])
            continue;
        struct drive *drive = relay->set->slots[slot];
        struct error err;
        if (!drive_call_end(g_steal_pointer(&relay->calls[slot]), &err) ||
            !remove_segments(drive, relay->span.first_segment, frame->span.first_segment, &err))
            drop_failed(relay, drive, &err);
    }
    relay->span = frame->span;
    relay->written_bytes += frame->bytes.len;
    if (relay->frames_to_witness) {
        relay->frames_to_witness--;
        witness(relay, relay->span);
    }
    g_mutex_unlock(&relay->lock);
}

struct journal_span log_relay_span(struct log_relay *relay) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&relay->lock);
    return relay->span;
}

uint64_t log_relay_resets(struct log_relay *relay) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&relay->lock);
    return relay->resets;
}

bool log_relay_add(struct log_relay *relay, struct drive *drive, uint64_t resets, uint64_t *bytes,
                   struct error *err) {
    g_autofree char *raft = g_build_filename(relay->folder->path, "raft", NULL);
    /* Most is copied while the log goes on, so that writes wait only for its last segments. */
    struct journal_span early = log_relay_span(relay);
    if (!copy_log_update(drive, raft, early, 0, bytes, err))
        return false;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&relay->lock);
    if (relay->resets != resets)
        return error_set(err, ERR_UNAVAILABLE, "the state was replaced meanwhile");
    if (memcmp(&early, &relay->span, sizeof early) != 0 &&
        !copy_log_update(drive, raft, relay->span, early.last_segment, &(uint64_t){0}, err))
        return false;
    relay->copies |= DRIVE_BIT(drive);
    return true;
}

void log_relay_drop(struct log_relay *relay, drive_mask drives) {
    if (!(relay->copies & drives))
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&relay->lock);
    drop_locked(relay, drives);
}

void log_relay_witness(struct log_relay *relay) {
    witness(relay, log_relay_span(relay));
}
