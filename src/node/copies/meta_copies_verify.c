/* This file reads the current copies of the metadata, to find rot while the data folder can still
 * make up for it. */
#include "src/base/log.h"
#include "src/node/copies/copy_log.h"
#include "src/node/copies/copy_owner.h"
#include "src/node/copies/copy_state.h"
#include "src/node/copies/meta_copies_internal.h"

struct verification {
    struct meta_copies *copies;
    drive_mask current; /* When it began. */
    uint64_t plain_bytes;
};

static bool must_give_way(const struct verification *verification) {
    return verification->copies->is_stopping ||
           meta_copies_current(verification->copies) != verification->current;
}

static bool count_piece(void *context, struct slice piece, struct error *err) {
    struct verification *verification = context;
    verification->plain_bytes += piece.len;
    return !must_give_way(verification) || error_code(err, ERR_UNAVAILABLE);
}

static bool verify_log(struct verification *verification, struct drive *drive, struct error *err) {
    struct log_relay *relay = &verification->copies->relay;
    struct journal_span span = log_relay_span(relay);
    for (uint64_t number = span.first_segment; number <= span.last_segment; number++) {
        if (must_give_way(verification))
            return error_code(err, ERR_UNAVAILABLE);
        /* The segment may have been trimmed away meanwhile, which is not damage. */
        if (!copy_log_read(drive, span, number, NULL, err) &&
            number >= log_relay_span(relay).first_segment)
            return false;
    }
    return true;
}

static void verify(struct meta_copies *copies, struct drive *drive) {
    struct verification verification = {copies, .current = meta_copies_current(copies)};
    g_autoptr(GBytes) keys = NULL;
    struct error err;
    if (copy_owner_read_identity(drive, &(struct data_folder){0}, &err) &&
        copy_owner_read_root_keys(drive, &keys, &err) &&
        copy_state_read(drive, count_piece, &verification, &err) &&
        verify_log(&verification, drive, &err)) {
        copies->unverified &= ~DRIVE_BIT(drive);
        copies->state_plain_bytes = verification.plain_bytes;
    } else if (!must_give_way(&verification)) {
        log_error("the copy of the metadata on drive %s is damaged, and is made anew: %s",
                  drive->path, err.cause);
        log_relay_drop(&copies->relay, DRIVE_BIT(drive));
    }
}

void meta_copies_verify_if_due(struct meta_copies *copies) {
    drive_mask current = meta_copies_current(copies);
    struct scrub_status scrub;
    struct error ignored;
    if (current &&
        scrub_ask(copies->scrub, cluster_node_id(copies->cluster), (struct scrub_order){0}, &scrub,
                  &ignored) &&
        scrub.last_ended_ms != copies->scrub_ended_ms) {
        copies->scrub_ended_ms = scrub.last_ended_ms;
        copies->unverified = current;
    }
    copies->unverified &= current;
    if (copies->unverified)
        verify(copies, copies->relay.set->slots[__builtin_ctzll(copies->unverified)]);
}
