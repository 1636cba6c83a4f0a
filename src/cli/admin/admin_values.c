#include "src/cli/admin/admin_values.h"

#include "src/base/clock.h"
#include "src/base/date.h"
#include "src/base/io/file.h"
#include "src/cli/options/quantity.h"

#include <stdio.h>

enum {
    /* Longer than any valid secret, so that the node refuses a line that was cut here. */
    INPUT_BYTES_MAX = 512
};

bool admin_set_text(json_t *body, const char *field, struct slice text, struct error *err) {
    if (!g_utf8_validate_len(text.ptr, text.len, NULL))
        return error_set(err, ERR_INVALID_ARGUMENT, "the value for %s is not UTF-8 text", field);
    json_object_set_new(body, field, json_stringn(text.ptr, text.len));
    return true;
}

static struct slice text_of(const struct admin_value *value) {
    return slice_of(option_text(value->options, value->option));
}

bool admin_value_text(const struct admin_value *value, struct error *err) {
    return admin_set_text(value->body, value->field, text_of(value), err);
}

/* Returns the first line of standard input, without the byte order mark or carriage return that an
 * editor may have added. */
static struct slice read_input(struct arena *arena) {
    GString *line = g_string_new(NULL);
    for (int byte; line->len < INPUT_BYTES_MAX && (byte = getchar()) != EOF && byte != '\n';)
        g_string_append_c(line, (char)byte);
    struct slice text = arena_take(arena, line);
    slice_take_prefix(&text, "\xef\xbb\xbf");
    return slice_trim(text);
}

bool admin_value_secret(const struct admin_value *value, struct error *err) {
    if (slice_is(text_of(value), "-"))
        return admin_set_text(value->body, value->field, read_input(&value->options->arena), err);
    return admin_value_text(value, err);
}

bool admin_value_escaped(const struct admin_value *value, struct error *err) {
    const char *text = text_of(value).ptr;
    if (g_str_has_suffix(text, "\\"))
        return admin_value_text(value, err);
    g_autofree char *plain = g_strcompress(text);
    return admin_set_text(value->body, value->field, slice_of(plain), err);
}

bool admin_set_file(json_t *body, const char *field, const char *path, struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice text;
    if (!file_load(path, &arena, &text, err))
        return false;
    slice_take_prefix(&text, "\xef\xbb\xbf");
    return admin_set_text(body, field, text, err);
}

bool admin_value_file(const struct admin_value *value, struct error *err) {
    return admin_set_file(value->body, value->field, text_of(value).ptr, err);
}

bool admin_value_switch(const struct admin_value *value, struct error *err G_GNUC_UNUSED) {
    json_object_set_new(value->body, value->field, json_true());
    return true;
}

bool admin_value_switch_off(const struct admin_value *value, struct error *err) {
    if (json_object_get(value->body, value->field))
        return error_set(err, ERR_INVALID_ARGUMENT, "%s contradicts another flag",
                         value->options->origins[value->option]);
    json_object_set_new(value->body, value->field, json_false());
    return true;
}

static bool set_number(const struct admin_value *value, uint64_t number) {
    json_object_set_new(value->body, value->field,
                        json_integer((json_int_t)MIN(number, INT64_MAX)));
    return true;
}

bool admin_value_count(const struct admin_value *value, struct error *err) {
    uint64_t count;
    return option_number(value->options, value->option, 1, INT64_MAX, &count, err) &&
           set_number(value, count);
}

bool admin_value_rate(const struct admin_value *value, struct error *err) {
    uint64_t bytes;
    return option_size(value->options, value->option, MIB, &bytes, err) && set_number(value, bytes);
}

bool admin_value_size(const struct admin_value *value, struct error *err) {
    uint64_t bytes;
    return option_size(value->options, value->option, KIB, &bytes, err) && set_number(value, bytes);
}

bool admin_value_bucket(const struct admin_value *value, struct error *err) {
    struct slice name = text_of(value);
    if (slice_take_prefix(&name, "s3://") && name.len && name.ptr[name.len - 1] == '/')
        name.len--;
    return admin_set_text(value->body, value->field, name, err);
}

/* People leave out the time of day, or its seconds. */
static bool parse_date(struct slice text, uint64_t *unix_ms) {
    struct slice to_minutes = slice_head(text, strlen("2030-01-02T03:04"));
    g_autofree char *with_time = g_strconcat(text.ptr, "T00:00:00", NULL);
    g_autofree char *with_seconds =
        g_strdup_printf("%.*s:00%s", SLICE_ARGS(to_minutes), text.ptr + to_minutes.len);
    return date_parse_iso(text, unix_ms) || date_parse_iso(slice_of(with_time), unix_ms) ||
           date_parse_iso(slice_of(with_seconds), unix_ms);
}

bool admin_value_time(const struct admin_value *value, struct error *err) {
    uint64_t ms;
    uint64_t now_ms = clock_wall_ms();
    if (quantity_parse_duration(text_of(value).ptr, &ms))
        return set_number(value, now_ms - MIN(ms, now_ms));
    if (parse_date(text_of(value), &ms))
        return set_number(value, ms);
    return error_set(
        err, ERR_INVALID_ARGUMENT,
        "%s takes a time such as 2030-01-02 or 2030-01-02T03:04:05Z, or an age such as 2h",
        value->options->origins[value->option]);
}

static bool is_none(const struct admin_value *value) {
    return slice_is_any_case(text_of(value), "none");
}

bool admin_value_age_limit(const struct admin_value *value, struct error *err) {
    uint64_t ms = 0;
    return (is_none(value) ||
            option_duration(value->options, value->option, SECOND_MS, &ms, err)) &&
           set_number(value, (ms + SECOND_MS - 1) / SECOND_MS);
}

bool admin_value_size_limit(const struct admin_value *value, struct error *err) {
    uint64_t bytes = 0;
    return (is_none(value) || option_size(value->options, value->option, KIB, &bytes, err)) &&
           set_number(value, bytes);
}
