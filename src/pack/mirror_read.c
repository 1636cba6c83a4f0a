#include "src/pack/mirror_read.h"

#include <errno.h>

#include "src/base/log.h"

enum {
    /* Reads of one stretch of a pack go to one mirror, so the page cache holds it only once. */
    STRETCH_BYTES = 8 * MIB
};

/* A record that the cleaner has moved meanwhile may be punched out, and that is no damage. */
static void note_damage(struct mirror_table *table, drive_mask damaged, struct pack_range range,
                        const struct sha256 *sha) {
    damaged &= ~BUILT_IN_BIT;
    struct indexed_chunk row;
    struct error ignored;
    if (!damaged || !index_get(table->index, sha, &row, &ignored) ||
        !pack_range_equal(row.pack_range, range))
        return;
    FOR_EACH_SLOT(slot, damaged & mirror_table_get(table, range.pack).on.whole) {
        log_error("the record at %u of pack %08x is damaged on the drive %s", range.offset,
                  range.pack, table->drives->slots[slot]->path);
        table->damaged_mirrors++;
    }
    mirror_table_take(table, range.pack, (struct mirror_masks){.whole = damaged});
}

/* A file that cannot be opened for a bad sector is no copy, though its record may be intact. */
static bool shows_damage(const struct error *err) {
    return err->code == ERR_CORRUPT || err->system_code == EIO;
}

static struct drive *choose_source(const struct mirror_table *table, drive_mask untried,
                                   drive_mask whole, struct pack_range range) {
    drive_mask sound = 0;
    FOR_EACH_SLOT(slot, untried) {
        sound |= drive_is_sound(table->drives->slots[slot]) ? (drive_mask)1 << slot : 0;
    }
    drive_mask best = sound & whole ? sound & whole : sound ? sound : untried;
    size_t turn = ((size_t)range.pack + range.offset / STRETCH_BYTES) % mirror_count(best);
    for (; turn; turn--)
        best &= best - 1;
    return table->drives->slots[__builtin_ctzll(best)];
}

bool mirror_read(struct mirror_table *table, struct pack_reader *reader, struct pack_range range,
                 const struct sha256 *sha, struct record *out, struct error *err) {
    const char *built_in = drive_set_built_in(table->drives)->packs;
    struct mirror_masks on = table->has_mirrors ? mirror_table_get(table, range.pack).on
                                                : (struct mirror_masks){.present = BUILT_IN_BIT};
    if (on.present == BUILT_IN_BIT)
        return pack_read(reader, built_in, range, sha, out, err);
    bool is_read = false;
    bool has_failure = false;
    bool has_doubt = false;
    drive_mask damaged = 0;
    for (drive_mask untried = on.present; untried && !is_read;) {
        struct drive *drive = choose_source(table, untried, on.whole, range);
        untried &= ~DRIVE_BIT(drive);
        if (drive->role == DRIVE_REMOVED)
            continue;
        struct error failure;
        is_read = pack_read_on(reader, drive, false, range, sha, out, &failure);
        if (is_read)
            break;
        damaged |= shows_damage(&failure) ? DRIVE_BIT(drive) : 0;
        if (!has_doubt)
            *err = failure;
        has_failure = true;
        has_doubt |= failure.code != ERR_CORRUPT;
    }
    if (is_read) {
        note_damage(table, damaged, range, sha);
        return true;
    }
    if (!has_failure)
        return error_set(err, ERR_CORRUPT, "no drive has pack %08x", range.pack);
    err->code = has_doubt ? ERR_UNAVAILABLE : ERR_CORRUPT;
    return false;
}

struct mirror_survey mirror_read_survey(struct mirror_table *table, drive_mask drives,
                                        struct pack_range range, const struct sha256 *sha,
                                        enum survey_depth depth) {
    bool is_deep = depth == SURVEY_DISK_AND_SHA;
    struct mirror_survey survey = {0};
    /* The first reader keeps an intact payload, so that the others need no hashing. */
    AUTO_PACK_READER first = {0};
    AUTO_PACK_READER later = {0};
    struct slice payload = NO_SLICE;
    FOR_EACH_SLOT(slot, drives) {
        struct drive *drive = table->drives->slots[slot];
        struct record record;
        struct error err;
        if (!pack_read_on(survey.intact ? &later : &first, drive, is_deep, range, sha, &record,
                          &err)) {
            survey.damaged |= shows_damage(&err) ? DRIVE_BIT(drive) : 0;
            continue;
        }
        if (is_deep && !slice_equal(record.payload, payload) && !record_matches_sha(&record)) {
            survey.damaged |= DRIVE_BIT(drive);
            continue;
        }
        payload = survey.intact ? payload : record.payload;
        survey.intact |= DRIVE_BIT(drive);
    }
    if (survey.intact)
        note_damage(table, survey.damaged, range, sha);
    return survey;
}
