#include "src/trail/entry_json.h"

#include <inttypes.h>

#include "keys/schema/user_id.h"
#include "src/base/date.h"

/* A field that was cut may end within a character. */
static json_t *text_or_null(struct slice text) {
    if (!text.len)
        return json_null();
    if (slice_is_utf8(text))
        return json_stringn(text.ptr, text.len);
    g_autofree char *valid = g_utf8_make_valid(text.ptr, (gssize)text.len);
    return json_string(valid);
}

json_t *trail_entry_json(const struct trail_row *row, const struct trail_entry *entry) {
    const struct actor *actor = &entry->actor;
    struct date_text time = date_iso(feed_position_ms(row->position));
    const struct {
        const char *name;
        struct slice text;
    } fields[] = {
        {"time", slice_of(time.text)},
        {"operation", actor->operation},
        {"user", user_id_name(actor->user_id)},
        {"user_id", actor->user_id},
        {"access_key", actor->access_key},
        {"session", actor->session},
        {"address", actor->address},
        {"request_id", actor->request_id},
        {"bucket", actor->bucket},
        {"key", actor->key},
        {"version_id", entry->version_id},
        {"effect", slice_of(trail_effect_names[entry->effect])},
        {"detail", actor->detail},
    };
    json_t *out = json_object();
    json_object_set_new(out, "id",
                        json_sprintf("%s-%" PRIu64, trail_part_names[row->part], row->position));
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        json_object_set_new(out, fields[i].name, text_or_null(fields[i].text));
    bool has_size = entry->effect != EFFECT_NONE && entry->effect != EFFECT_MARKED &&
                    entry->effect != EFFECT_UNMARKED;
    json_object_set_new(out, "size",
                        has_size ? json_integer((json_int_t)entry->size) : json_null());
    return out;
}
