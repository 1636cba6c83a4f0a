#include "s3api/xml_write.h"

#include <inttypes.h>

#include "src/base/date.h"

#define DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"

void xml_begin(GString *out, const char *root) {
    g_string_append_printf(
        out, DECLARATION "<%s xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">", root);
}

void xml_begin_bare(GString *out, const char *root) {
    g_string_append_printf(out, DECLARATION "<%s>", root);
}

void xml_open(GString *out, const char *name) {
    g_string_append_c(out, '<');
    g_string_append(out, name);
    g_string_append_c(out, '>');
}

void xml_close(GString *out, const char *name) {
    g_string_append(out, "</");
    g_string_append(out, name);
    g_string_append_c(out, '>');
}

/* GLib's and libxml2's escapers stop at a NUL, and GLib's leaves a carriage return, which parsers
 * turn into a line feed. Both may be in a key. */
void xml_append_escaped(GString *out, struct slice text) {
    for (size_t i = 0; i < text.len; i++) {
        char letter = text.ptr[i];
        if (letter == '&')
            g_string_append(out, "&amp;");
        else if (letter == '<')
            g_string_append(out, "&lt;");
        else if (letter == '>')
            g_string_append(out, "&gt;");
        else if (letter == '"')
            g_string_append(out, "&quot;");
        else if (g_ascii_iscntrl(letter))
            g_string_append_printf(out, "&#x%X;", (unsigned)letter);
        else
            g_string_append_c(out, letter);
    }
}

bool xml_can_carry(struct slice text) {
    for (const char *at = text.ptr; at < text.ptr + text.len; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        bool is_blank = letter == '\t' || letter == '\n' || letter == '\r';
        if ((letter < ' ' && !is_blank) || letter == 0xfffe || letter == 0xffff)
            return false;
    }
    return true;
}

void xml_slice(GString *out, const char *name, struct slice text) {
    xml_open(out, name);
    xml_append_escaped(out, text);
    xml_close(out, name);
}

void xml_text(GString *out, const char *name, const char *text) {
    xml_slice(out, name, slice_of(text));
}

void xml_number(GString *out, const char *name, uint64_t number) {
    char text[sizeof "18446744073709551615"];
    g_snprintf(text, sizeof text, "%" PRIu64, number);
    xml_text(out, name, text);
}

void xml_bool(GString *out, const char *name, bool value) {
    xml_text(out, name, value ? "true" : "false");
}

void xml_date(GString *out, const char *name, uint64_t unix_ms) {
    /* Whole seconds, so that it equals the Last-Modified header. */
    xml_text(out, name, date_iso(unix_ms / 1000 * 1000).text);
}

void xml_user(GString *out, const char *name, struct slice user) {
    xml_open(out, name);
    xml_slice(out, "ID", user);
    xml_slice(out, "DisplayName", user);
    xml_close(out, name);
}
