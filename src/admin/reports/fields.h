/* fields.h makes the JSON values that admin replies and the reports of commands have in common.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include <glib.h>
#include <jansson.h>

#include "src/base/date.h"
#include "src/base/slice.h"
#include "src/peer/protocol.h"

/* An id is written as text, since many JSON readers round a number of 64 bits. */
static inline json_t *json_id(uint64_t id) {
    return json_sprintf(ID_FORMAT, id);
}

static inline void set_number(json_t *object, const char *name, uint64_t number) {
    json_object_set_new(object, name, json_integer((json_int_t)number));
}

/* Returns JSON null for 0. */
static inline json_t *json_date(uint64_t unix_ms) {
    return unix_ms ? json_string(date_iso(unix_ms).text) : json_null();
}

static inline json_t *json_path(const char *path) {
    g_autofree char *readable = g_utf8_make_valid(path, -1);
    return json_string(readable);
}

/* Returns JSON null for empty text. */
static inline json_t *json_text(struct slice text) {
    return text.len ? json_stringn(text.ptr, text.len) : json_null();
}
