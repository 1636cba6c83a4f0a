#include "src/cli/printing.h"

#include <glib.h>
#include <stdio.h>

#include "src/base/progress_bar.h"
#include "src/base/wording.h"

enum {
    LABEL_WIDTH = 32
};

char *print_text(struct slice text) {
    GString *out = g_string_new(NULL);
    for (const char *at = text.ptr; at < text.ptr + text.len; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        if (letter == '\n')
            g_string_append(out, "\\n");
        else if (g_unichar_isprint(letter))
            g_string_append_unichar(out, letter);
        else
            g_string_append_printf(out, "\\u%04x", letter);
    }
    return g_string_free(out, FALSE);
}

/* Puts all of the object on one line, for a table's cell. */
static char *print_pairs(const json_t *object) {
    GString *line = g_string_new(NULL);
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)object, key, value) {
        g_autofree char *name = print_text(slice_of(key));
        g_autofree char *text = print_value(key, value);
        g_string_append_printf(line, "%s%s=%s", line->len ? " " : "", name, text);
    }
    return g_string_free(line, FALSE);
}

static const char *name_absence(const char *key) {
    if (g_str_has_prefix(key, "last_"))
        return "not yet";
    if (g_str_has_prefix(key, "max_") || g_str_equal(key, "quota_bytes"))
        return "no limit";
    return g_str_equal(key, "expires") ? "never" : "-";
}

static char *print_number(const char *key, json_int_t number) {
    if (g_str_has_suffix(key, "bytes"))
        return g_strdup(phrase_size((uint64_t)number).text);
    if (g_str_has_suffix(key, "_seconds") || g_str_has_prefix(key, "seconds_"))
        return g_strdup(phrase_span((uint64_t)number).text);
    return g_strdup_printf("%lld%s", number, g_str_has_suffix(key, "percent") ? "%" : "");
}

char *print_value(const char *key, const json_t *value) {
    if (json_is_object(value))
        return json_object_size(value) ? print_pairs(value) : g_strdup("-");
    if (json_is_string(value) && !json_string_length(value))
        return g_strdup("-");
    if (json_is_string(value))
        return print_text(slice_at(json_string_value(value), json_string_length(value)));
    if (json_is_boolean(value))
        return g_strdup(json_is_true(value) ? "yes" : "no");
    if (json_is_null(value))
        return g_strdup(name_absence(key));
    return print_number(key, json_integer_value(value));
}

/* A value shows its own unit, so the label leaves that out. */
static char *label_of(const char *key) {
    static const char *const units[] = {"_bytes", "_seconds", "_percent"};
    static const char *const renamed[][2] = {
        {"bytes", "size"},
        {"max_bytes", "max size"},
        {"logical_bytes", "logical size"},
        {"extent_bytes", "in extents"},
        {"upload_bytes", "in uploads"},
        {"job_bytes", "job size"},
        {"job_percent", "job progress"},
        {"percent", "progress"},
        {"seconds_left", "time left"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(renamed); i++)
        if (g_str_equal(key, renamed[i][0]))
            return g_strdup(renamed[i][1]);
    struct slice name = slice_of(key);
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (g_str_has_suffix(key, units[i]))
            name.len -= strlen(units[i]);
    return g_strdelimit(print_text(name), "_", ' ');
}

static void pad_to(GString *line, size_t width) {
    while ((size_t)g_utf8_strlen(line->str, -1) < width)
        g_string_append_c(line, ' ');
}

/* `lines` holds the line of the heading, and then a line for each row. */
static void add_column(GPtrArray *lines, const json_t *rows, const char *key) {
    size_t width = 0;
    for (size_t i = 0; i < lines->len; i++)
        width = MAX(width, (size_t)g_utf8_strlen(((GString *)lines->pdata[i])->str, -1));
    for (size_t i = 0; i < lines->len; i++) {
        const json_t *value = i ? json_object_get(json_array_get(rows, i - 1), key) : NULL;
        g_autofree char *cell = i ? print_value(key, value) : label_of(key);
        pad_to(lines->pdata[i], width + 2);
        g_string_append(lines->pdata[i], cell);
    }
}

static void print_rows(const json_t *rows) {
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    for (size_t i = 0; i <= json_array_size(rows); i++)
        g_ptr_array_add(lines, g_string_new(NULL));
    const char *key;
    json_t *value;
    json_object_foreach(json_array_get(rows, 0), key, value) {
        add_column(lines, rows, key);
    }
    for (size_t i = 0; i < lines->len; i++) {
        g_autofree char *line = g_string_free(lines->pdata[i], FALSE);
        puts(line);
    }
}

static void print_sentence(const json_t *sentence, int indent) {
    g_autofree char *text = print_value("", sentence);
    printf("%*s%s\n", indent, "", text);
}

static void print_list(const json_t *list, int indent) {
    if (!json_is_string(json_array_get(list, 0))) {
        print_rows(list);
        return;
    }
    for (size_t i = 0; i < json_array_size(list); i++)
        print_sentence(json_array_get(list, i), indent);
}

static void print_fields(json_t *object, int indent) {
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        g_autofree char *label = label_of(key);
        if (g_str_equal(key, "summary") && json_is_string(value)) {
            print_sentence(value, indent);
        } else if (json_is_object(value)) {
            printf("%*s%s\n", indent, "", label);
            print_fields(value, indent + 2);
        } else if (json_array_size(value)) {
            printf("%*s%s\n", indent, "", label);
            print_list(value, indent + 2);
        } else if (!json_is_array(value)) {
            g_autofree char *text = print_value(key, value);
            printf("%*s%-*s %s\n", indent, "", LABEL_WIDTH - indent, label, text);
        }
    }
}

/* Returns whether the report has nothing but lists, and all of them are empty. */
static bool lists_nothing(json_t *report) {
    const char *key;
    json_t *value;
    json_object_foreach(report, key, value) {
        if (!json_is_array(value) || json_array_size(value))
            return false;
    }
    return json_object_size(report) > 0;
}

void print_report(json_t *report, bool as_json) {
    progress_bar_clear();
    if (as_json) {
        json_dumpf(report, stdout, JSON_INDENT(2));
        putchar('\n');
    } else if (lists_nothing(report)) {
        puts("There are none.");
    } else {
        print_fields(report, 0);
    }
}

void print_wrapped(const char *lead, int indent, const char *text) {
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    glong width = printf("%s", lead);
    for (char **word = words; *word; word++) {
        glong len = g_utf8_strlen(*word, -1);
        if (word != words && width + 1 + len > PAGE_WIDTH)
            width = printf("\n%*s", indent, "") - 1;
        else if (word != words)
            width += printf(" ");
        fputs(*word, stdout);
        width += len;
    }
    putchar('\n');
}
