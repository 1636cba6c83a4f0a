#include "keys/records/roster.h"

const char *const member_state_names[MEMBER_STATES] = {"joining", "active", "draining", "leaving"};

void member_put(GString *out, const struct member *member) {
    codec_put_fixed(out, member->id, 8);
    codec_put_varint(out, member->state);
    codec_put_varint(out, member->weight);
    codec_put_bytes(out, slice_of(member->address));
}

void member_take(struct cursor *cursor, struct member *out) {
    *out = (struct member){0};
    out->id = cursor_fixed(cursor, 8);
    out->state = cursor_at_most(cursor, MEMBER_LEAVING);
    out->weight = cursor_varint(cursor);
    cursor_text(cursor, out->address, sizeof out->address);
    cursor->failed |= out->id == 0 || out->weight == 0;
}

static bool has_layout(const struct roster *roster) {
    for (const struct member *member = roster->members; member < roster->members + roster->count;
         member++)
        if (member->zone[0] || member->asked_parity || member->is_out ||
            roster_has_drives(roster, member->id))
            return true;
    return false;
}

static void put_layout(GString *out, const struct roster *roster, const struct member *member) {
    codec_put_bytes(out, slice_of(member->zone));
    codec_put_varint(out, member->asked_parity);
    codec_put_varint(out, member->is_out);
    for (size_t i = 0; i < roster->drive_count; i++) {
        const struct roster_drive *drive = &roster->drives[i];
        if (drive->node != member->id)
            continue;
        codec_put_varint(out, drive->slot);
        codec_put_fixed(out, drive->id, 8);
        codec_put_varint(out, drive->weight);
        codec_put_varint(out, drive->is_draining);
        codec_put_varint(out, drive->is_out);
    }
    /* No listed drive has slot 0, so this ends the member's drives. */
    codec_put_varint(out, 0);
}

static void take_layout(struct cursor *cursor, struct roster *roster, struct member *member) {
    cursor_text(cursor, member->zone, sizeof member->zone);
    member->asked_parity = cursor_at_most(cursor, COPIES_MAX - 1);
    member->is_out = cursor_at_most(cursor, 1);
    for (uint8_t slot; (slot = (uint8_t)cursor_at_most(cursor, 63)) && !cursor->failed;) {
        struct roster_drive drive = {cursor_fixed(cursor, 8), member->id, .slot = slot};
        drive.weight = cursor_varint(cursor);
        drive.is_draining = cursor_at_most(cursor, 1);
        drive.is_out = cursor_at_most(cursor, 1);
        cursor->failed |= !drive.id || !drive.weight || roster->drive_count == ROSTER_DRIVES_MAX;
        if (!cursor->failed)
            roster->drives[roster->drive_count++] = drive;
    }
}

struct slice roster_encode(struct arena *arena, const struct roster *roster) {
    GString *out = value_begin();
    codec_put_varint(out, roster->copies);
    codec_put_varint(out, roster->count);
    for (size_t i = 0; i < roster->count; i++)
        member_put(out, &roster->members[i]);
    size_t described = has_layout(roster) ? roster->count : 0;
    for (size_t i = 0; i < described; i++)
        put_layout(out, roster, &roster->members[i]);
    return arena_take(arena, out);
}

bool roster_decode(struct row row, struct roster *out, struct error *err) {
    out->versionstamp = row.versionstamp;
    out->copies = 0;
    out->count = 0;
    out->drive_count = 0;
    if (!row.value.ptr)
        return true;
    struct cursor cursor = value_open(row.value);
    out->copies = cursor_at_most(&cursor, COPIES_MAX);
    out->count = cursor_at_most(&cursor, MEMBERS_MAX);
    for (size_t i = 0; i < out->count; i++)
        member_take(&cursor, &out->members[i]);
    size_t described = cursor_has_more(&cursor) ? out->count : 0;
    for (size_t i = 0; i < described; i++)
        take_layout(&cursor, out, &out->members[i]);
    cursor.failed |= out->copies == 0 || (described && !has_layout(out));
    return value_close(&cursor, "the roster", err);
}

struct member *roster_find(const struct roster *roster, uint64_t id) {
    for (size_t i = 0; i < roster->count; i++)
        if (roster->members[i].id == id)
            return (struct member *)&roster->members[i];
    return NULL;
}

size_t roster_count_active(const struct roster *roster) {
    size_t count = 0;
    for (size_t i = 0; i < roster->count; i++)
        count += roster->members[i].state == MEMBER_ACTIVE;
    return count;
}

void roster_drop(struct roster *roster, const struct member *member) {
    size_t position = (size_t)(member - roster->members);
    roster_drop_drives(roster, member->id);
    roster->count--;
    memmove(&roster->members[position], member + 1, (roster->count - position) * sizeof *member);
}

const struct roster_drive *roster_find_drive(const struct roster *roster, uint64_t id) {
    for (size_t i = 0; i < roster->drive_count; i++)
        if (roster->drives[i].id == id)
            return &roster->drives[i];
    return NULL;
}

bool roster_has_drives(const struct roster *roster, uint64_t node) {
    for (size_t i = 0; i < roster->drive_count; i++)
        if (roster->drives[i].node == node)
            return true;
    return false;
}

void roster_drop_drives(struct roster *roster, uint64_t node) {
    size_t kept = 0;
    for (size_t i = 0; i < roster->drive_count; i++)
        if (roster->drives[i].node != node)
            roster->drives[kept++] = roster->drives[i];
    roster->drive_count = kept;
}
