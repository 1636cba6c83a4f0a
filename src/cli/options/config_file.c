#include "src/cli/options/config_file.h"

#include <stdio.h>

#include "src/base/io/file.h"

#define GROUP "talus"

enum {
    FILE_BYTES_MAX = 64 * KIB
};

/* The file may be a pipe, as with --config <(...), so its size is not known before it is read. */
static bool read_text(const char *path, struct arena *arena, struct slice *out, struct error *err) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_errno(err, "cannot be opened");
    char *text = arena_alloc(arena, FILE_BYTES_MAX + 1);
    *out = slice_at(text, fread(text, 1, FILE_BYTES_MAX + 1, file));
    bool succeeded = !ferror(file) || error_errno(err, "cannot be read");
    fclose(file);
    if (succeeded && out->len > FILE_BYTES_MAX)
        return error_set(err, ERR_INVALID_ARGUMENT, "is longer than 64 KiB");
    return succeeded;
}

static bool refuse_encoding(struct error *err) {
    return error_set(err, ERR_INVALID_ARGUMENT, "is not UTF-8 text: save it as UTF-8");
}

/* Converts the text to UTF-8, since PowerShell writes UTF-16. Characters of a legacy code page do
 * no harm in comments, so they only become U+FFFD here. clean_value refuses them in a setting. */
static bool decode_text(struct slice *text, struct arena *arena, struct error *err) {
    g_autofree char *converted = NULL;
    if (slice_starts_with(*text, SLICE("\xff\xfe")) ||
        slice_starts_with(*text, SLICE("\xfe\xff"))) {
        converted =
            g_convert(text->ptr, (gssize)text->len, "UTF-8", "UTF-16", NULL, &text->len, NULL);
        text->ptr = converted;
    }
    if (!text->ptr || memchr(text->ptr, '\0', text->len))
        return refuse_encoding(err);
    g_autofree char *valid = g_utf8_make_valid(text->ptr, (gssize)text->len);
    *text = arena_copy(arena, slice_of(valid));
    slice_take_prefix(text, "\xef\xbb\xbf");
    return true;
}

static bool clean_value(struct slice raw, struct arena *arena, struct config_line *line,
                        struct error *err) {
    if (strstr(raw.ptr, "\ufffd") || strstr(line->key, "\ufffd"))
        return refuse_encoding(err);
    struct slice value = slice_trim(raw);
    bool opens_quote = value.len && strchr("\"'", value.ptr[0]);
    if (opens_quote && value.len > 1 && value.ptr[value.len - 1] == value.ptr[0])
        value = slice_at(value.ptr + 1, value.len - 2);
    else if (opens_quote || strstr(raw.ptr, " #") || strstr(raw.ptr, "\t#"))
        return error_set(err, ERR_INVALID_ARGUMENT,
                         "%s: give a comment a line of its own, or put the whole value in quotes",
                         line->key);
    line->value = arena_copy(arena, value).ptr;
    return true;
}

/* Checks the syntax first, since GKeyFile's own message would quote the line, which may hold a
 * secret. */
static bool check_lines(struct slice text, struct error *err) {
    for (size_t number = 1; text.ptr; number++) {
        struct slice line = slice_trim(slice_split(&text, '\n'));
        if (!line.len || strchr("#[", line.ptr[0]))
            continue;
        struct slice key = slice_trim(slice_split(&line, '='));
        if (!line.ptr || !key.len || strcspn(key.ptr, " \t:[]") < key.len)
            return error_set(err, ERR_INVALID_ARGUMENT,
                             "line %zu is not of the form 'option = value'", number);
    }
    return true;
}

bool config_file_read(const char *path, struct arena *arena, GArray *out, struct error *err) {
    struct slice text;
    if (!read_text(path, arena, &text, err) || !decode_text(&text, arena, err))
        return false;
    g_autoptr(GString) lines = g_string_new(text.ptr);
    g_string_replace(lines, "\r\n", "\n", 0);
    g_strdelimit(lines->str, "\r", '\n');
    /* Text from a web page has no-break spaces, which would become part of a path or a key. */
    g_string_replace(lines, "\u00a0", " ", 0);
    if (!check_lines(slice_of_string(lines), err))
        return false;
    /* GKeyFile needs a group; people need not write one. */
    g_string_prepend(lines, "[" GROUP "]\n");
    g_autoptr(GKeyFile) file = g_key_file_new();
    GError *failure = NULL;
    if (!g_key_file_load_from_data(file, lines->str, lines->len, G_KEY_FILE_KEEP_TRANSLATIONS,
                                   &failure))
        return error_from_glib(err, failure);
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    if (groups[1])
        return error_set(err, ERR_INVALID_ARGUMENT, "unknown section [%s]", groups[1]);
    g_auto(GStrv) keys = g_key_file_get_keys(file, GROUP, NULL, NULL);
    for (char **key = keys; *key; key++) {
        g_autofree char *raw = g_key_file_get_value(file, GROUP, *key, NULL);
        struct config_line line = {.key = arena_copy(arena, slice_of(*key)).ptr};
        if (!clean_value(slice_of(raw), arena, &line, err))
            return false;
        g_array_append_val(out, line);
    }
    return true;
}
