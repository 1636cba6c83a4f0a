#include "keys/records/roster.h"

const char *const member_state_names[MEMBER_STATES] = {"joining", "active", "draining", "leaving"};

void member_put(GString *out, const struct member *member) {
    codec_put_fixed(out, member->id, 8);
    codec_put_varint(out, member->state);
    codec_put_varint(out, member->weight);
    codec_put_bytes(out, slice_of(member->address));
}

void member_take(struct cursor *cursor, struct member *out) {
    out->id = cursor_fixed(cursor, 8);
    out->state = cursor_at_most(cursor, MEMBER_LEAVING);
    out->weight = cursor_varint(cursor);
    cursor_text(cursor, out->address, sizeof out->address);
    cursor->failed |= out->id == 0 || out->weight == 0;
}

struct slice roster_encode(struct arena *arena, const struct roster *roster) {
    GString *out = value_begin();
    codec_put_varint(out, roster->copies);
    codec_put_varint(out, roster->count);
    for (size_t i = 0; i < roster->count; i++)
        member_put(out, &roster->members[i]);
    return arena_take(arena, out);
}

bool roster_decode(struct row row, struct roster *out, struct error *err) {
    out->versionstamp = row.versionstamp;
    out->copies = 0;
    out->count = 0;
    if (!row.value.ptr)
        return true;
    struct cursor cursor = value_open(row.value);
    out->copies = cursor_at_most(&cursor, COPIES_MAX);
    out->count = cursor_at_most(&cursor, MEMBERS_MAX);
    for (size_t i = 0; i < out->count; i++)
        member_take(&cursor, &out->members[i]);
    cursor.failed |= out->copies == 0;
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
    roster->count--;
    memmove(&roster->members[position], member + 1, (roster->count - position) * sizeof *member);
}
