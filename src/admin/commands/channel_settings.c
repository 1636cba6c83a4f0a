#include "src/admin/commands/channel_settings.h"

#include "src/admin/reports/fields.h"

enum {
    READ_MAX_DEFAULT = 1000,
    SEPARATOR_BYTES_MAX = 64,
    AGE_DAYS_MAX = 36500,
};

static const char *const format_names[CHANNEL_FORMATS] = {
    [FORMAT_JSON] = "json",
    [FORMAT_PLAINTEXT] = "plaintext",
    [FORMAT_NONE] = "none",
};

struct channel_record channel_settings_default(void) {
    return (struct channel_record){
        .owner = SLICE(ROOT_USER), .separator = SLICE("\n"), .read_max = READ_MAX_DEFAULT};
}

static bool read_format(const char *text, enum channel_format *out, struct error *err) {
    for (*out = 0; *out < CHANNEL_FORMATS; (*out)++)
        if (g_ascii_strcasecmp(text, format_names[*out]) == 0)
            return true;
    return error_explain(err, ERR_INVALID_ARGUMENT, "A format is json, plaintext or none.");
}

static bool read_fixed(json_t *fields, struct channel_record *record, struct error *err) {
    const char *format = "json";
    const char *reads = NULL;
    const char *writes = NULL;
    const char *separator = record->separator.ptr;
    const char *acknowledgement = "saved";
    int is_read_once = false;
    int refuses_delete = false;
    json_error_t failure;
    if (json_unpack_ex(fields, &failure, 0, "{s?s s?s s?s s?s s?s s?b s?b}", "format", &format,
                       "read_format", &reads, "write_format", &writes, "separator", &separator,
                       "acknowledgement", &acknowledgement, "only_once", &is_read_once, "no_delete",
                       &refuses_delete) != 0)
        return error_explain(err, ERR_INVALID_ARGUMENT, "The body's fields are wrong: %s.",
                             failure.text);
    record->separator = slice_of(separator);
    record->acknowledges_instantly = g_ascii_strcasecmp(acknowledgement, "instant") == 0;
    record->is_read_once = is_read_once;
    record->refuses_delete = refuses_delete;
    if (record->separator.len < 1 || record->separator.len > SEPARATOR_BYTES_MAX)
        return error_explain(err, ERR_INVALID_ARGUMENT, "A separator has 1 to %d bytes.",
                             SEPARATOR_BYTES_MAX);
    if (!record->acknowledges_instantly && g_ascii_strcasecmp(acknowledgement, "saved") != 0)
        return error_explain(err, ERR_INVALID_ARGUMENT, "The acknowledgement is saved or instant.");
    return read_format(reads ? reads : format, &record->read_format, err) &&
           read_format(writes ? writes : format, &record->write_format, err);
}

static bool require_known(json_t *fields, bool is_new, struct error *err) {
    static const char *const changeable[] = {
        "name", "token", "public", "owner", "max_read", "max_age_seconds", "max_size_bytes", NULL};
    static const char *const fixed[] = {
        "format",          "read_format", "write_format", "separator",
        "acknowledgement", "only_once",   "no_delete",    NULL};
    for (void *at = json_object_iter(fields); at; at = json_object_iter_next(fields, at)) {
        const char *name = json_object_iter_key(at);
        if (!g_strv_contains(changeable, name) && !(is_new && g_strv_contains(fixed, name)))
            return error_explain(err, ERR_INVALID_ARGUMENT, "This command has no field '%s'.",
                                 name);
    }
    return true;
}

static bool read_changeable(json_t *fields, struct channel_record *record, struct error *err) {
    const char *owner = NULL;
    json_int_t read_max = (json_int_t)record->read_max;
    json_int_t age_seconds = (json_int_t)(record->age_ms_max / SECOND_MS);
    json_int_t bytes = (json_int_t)record->bytes_max;
    json_error_t failure;
    if (json_unpack_ex(fields, &failure, 0, "{s?s s?I s?I s?I}", "owner", &owner, "max_read",
                       &read_max, "max_age_seconds", &age_seconds, "max_size_bytes", &bytes) != 0)
        return error_explain(err, ERR_INVALID_ARGUMENT, "The body's fields are wrong: %s.",
                             failure.text);
    if (read_max < 1 || age_seconds < 0 || bytes < 0 ||
        (uint64_t)age_seconds > AGE_DAYS_MAX * (DAY_MS / SECOND_MS))
        return error_explain(
            err, ERR_INVALID_ARGUMENT,
            "A read gives at least 1 message, an age is at most %d days, and no limit is negative.",
            AGE_DAYS_MAX);
    record->owner = owner ? slice_of(owner) : record->owner;
    record->read_max = (uint64_t)read_max;
    record->age_ms_max = (uint64_t)age_seconds * SECOND_MS;
    record->bytes_max = (uint64_t)bytes;
    return true;
}

bool channel_settings_read(const struct admin_call *call, bool is_new,
                           struct channel_record *record, struct error *err) {
    return require_known(call->fields, is_new, err) && read_changeable(call->fields, record, err) &&
           (!is_new || read_fixed(call->fields, record, err));
}

static json_t *json_limit(uint64_t limit) {
    return limit ? json_integer((json_int_t)limit) : json_null();
}

void channel_settings_describe(const struct channel_record *record, json_t *out) {
    json_object_set_new(out, "owner", json_text(record->owner));
    json_object_set_new(out, "public", json_boolean(!record->token_hash.len));
    json_object_set_new(out, "max_age_seconds", json_limit(record->age_ms_max / SECOND_MS));
    json_object_set_new(out, "max_size_bytes", json_limit(record->bytes_max));
    set_number(out, "max_read", record->read_max);
    json_object_set_new(out, "read_format", json_string(format_names[record->read_format]));
    json_object_set_new(out, "write_format", json_string(format_names[record->write_format]));
    json_object_set_new(out, "separator", json_text(record->separator));
    json_object_set_new(out, "acknowledgement",
                        json_string(record->acknowledges_instantly ? "instant" : "saved"));
    json_object_set_new(out, "only_once", json_boolean(record->is_read_once));
    json_object_set_new(out, "no_delete", json_boolean(record->refuses_delete));
    json_object_set_new(out, "webhook", json_text(record->webhook_url));
}
