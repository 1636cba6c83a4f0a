/* admin_audit.c is the client's side of `talus admin audit`. It prints each page as it arrives, so
 * a search of any length takes the memory of one page. */
#include <stdio.h>

#include "src/cli/admin/admin_procedures.h"
#include "src/cli/printing.h"

#define COLUMNS "%-24s  %-12s  %-20s  %-15s  %-23s  %s\n"

static bool needs_quotes(const char *text) {
    for (; *text; text = g_utf8_next_char(text))
        if (*text == '"' || g_unichar_isspace(g_utf8_get_char(text)))
            return true;
    return false;
}

/* Backslashes are doubled before print_text adds its own, so that no two texts print alike. */
static char *escape(const json_t *value) {
    if (!json_is_string(value))
        return print_value("", value);
    g_autoptr(GString) raw = g_string_new(NULL);
    const char *text = json_string_value(value);
    for (size_t i = 0; i < json_string_length(value); i++) {
        if (text[i] == '\\' || text[i] == '"')
            g_string_append_c(raw, '\\');
        g_string_append_c(raw, text[i]);
    }
    return print_text(slice_of_string(raw));
}

/* A value with a space or a quote is quoted, so that a key cannot pass for further fields. */
static void add_value(GString *line, const char *label, const json_t *value) {
    if (json_is_null(value))
        return;
    g_autofree char *text = escape(value);
    const char *quote = needs_quotes(text) ? "\"" : "";
    g_string_append_printf(line, "%s%s%s%s", label, quote, text, quote);
}

static char *cell_of(const json_t *entry, const char *field) {
    return print_value(field, json_object_get(entry, field));
}

static void print_entry(const json_t *entry) {
    g_autoptr(GString) change = g_string_new(NULL);
    add_value(change, " ", json_object_get(entry, "bucket"));
    add_value(change, "/", json_object_get(entry, "key"));
    add_value(change, " ", json_object_get(entry, "effect"));
    add_value(change, " size=", json_object_get(entry, "size"));
    add_value(change, " version=", json_object_get(entry, "version_id"));
    add_value(change, " via=", json_object_get(entry, "session"));
    g_autofree char *detail = cell_of(entry, "detail");
    if (!json_is_null(json_object_get(entry, "detail")))
        g_string_append_printf(change, " %s", detail);
    g_autofree char *time = cell_of(entry, "time");
    g_autofree char *user = cell_of(entry, "user");
    g_autofree char *access_key = cell_of(entry, "access_key");
    g_autofree char *address = cell_of(entry, "address");
    g_autofree char *operation = cell_of(entry, "operation");
    printf(COLUMNS, time, user, access_key, address, operation, g_strchug(change->str));
}

/* Only ASCII is written, so that JSON is as safe on a terminal as text is. */
static void print_json(const char *before, const json_t *value) {
    fputs(before, stdout);
    json_dumpf(value, stdout, JSON_ENSURE_ASCII);
}

static void print_page(const json_t *entries, bool as_json, uint64_t *count) {
    for (size_t i = 0; i < json_array_size(entries); i++, (*count)++) {
        if (as_json) {
            print_json(*count ? ",\n  " : "{\"entries\": [\n  ", json_array_get(entries, i));
            continue;
        }
        if (*count == 0)
            printf(COLUMNS, "time", "user", "access key", "address", "operation", "change");
        print_entry(json_array_get(entries, i));
    }
    fflush(stdout);
}

static void print_ending(json_t *trail, bool as_json, uint64_t count) {
    if (as_json) {
        print_json(count ? "\n], \"trail\": " : "{\"entries\": [], \"trail\": ", trail);
        puts("}");
        return;
    }
    puts(count ? "" : "No entry matches.");
    json_auto_t *reach = json_pack("{sO}", "The trail holds", json_object_get(trail, "parts"));
    print_report(reach, false);
}

bool admin_search_audit(struct admin_link *link, const struct admin_request *request,
                        json_t **report G_GNUC_UNUSED, int *status G_GNUC_UNUSED,
                        struct error *err) {
    json_t *query = request->body;
    const json_t *given_limit = json_object_get(query, "limit");
    uint64_t limit = given_limit ? (uint64_t)json_integer_value(given_limit) : INT64_MAX;
    for (uint64_t count = 0;;) {
        json_auto_t *page = NULL;
        json_object_set_new(query, "limit", json_integer((json_int_t)(limit - count)));
        if (!admin_ask(link, request->method, request->path, query, &page, err))
            return false;
        print_page(json_object_get(page, "entries"), request->as_json, &count);
        if (ferror(stdout))
            return error_set(err, ERR_INTERNAL, "cannot write the entries");
        json_t *cursor = json_object_get(page, "cursor");
        if (!json_is_string(cursor) || count >= limit) {
            print_ending(json_object_get(page, "trail"), request->as_json, count);
            return true;
        }
        json_object_set(query, "cursor", cursor);
    }
}
