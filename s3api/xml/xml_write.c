#include "s3api/xml/xml_write.h"

#include "keys/schema/user_id.h"
#include "src/base/date.h"
#include "src/base/text.h"

void xml_begin(GString *out, const char *root) {
    g_string_append_printf(
        out, XML_DECLARATION "<%s xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">", root);
}

void xml_begin_bare(GString *out, const char *root) {
    g_string_append_printf(out, XML_DECLARATION "<%s>", root);
}

static const char *const entities[256] = {
    ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;"};

/* The escapers of GLib and libxml2 stop at a NUL, and GLib's leaves a carriage return as it is,
 * which parsers turn into a line feed. An object's key may hold both characters. */
void xml_append_escaped(GString *out, struct slice text) {
    size_t plain_from = 0;
    for (size_t i = 0; i < text.len; i++) {
        uint8_t letter = (uint8_t)text.ptr[i];
        if (!entities[letter] && letter >= ' ' && letter != 0x7f)
            continue;
        slice_append(out, slice_at(text.ptr + plain_from, i - plain_from));
        plain_from = i + 1;
        if (entities[letter])
            slice_append(out, slice_of(entities[letter]));
        else
            g_string_append_printf(out, "&#x%X;", letter);
    }
    slice_append(out, slice_skip(text, plain_from));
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

void xml_number(GString *out, const char *name, uint64_t number) {
    char text[sizeof "18446744073709551615"];
    size_t len = 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        len++;
    decimal_write(number, len, text);
    xml_token(out, name, slice_at(text, len));
}

void xml_bool(GString *out, const char *name, bool value) {
    xml_text(out, name, value ? "true" : "false");
}

void xml_date(GString *out, const char *name, uint64_t unix_ms) {
    /* The time is cut to whole seconds, so that it equals the Last-Modified header. */
    xml_token(out, name, slice_of(date_iso(unix_ms / 1000 * 1000).text));
}

void xml_user(GString *out, const char *name, struct slice user) {
    xml_open(out, name);
    xml_slice(out, "ID", user_id_name(user));
    xml_slice(out, "DisplayName", user_id_name(user));
    xml_close(out, name);
}
