/* xml_write.h appends the elements of S3's XML replies to a string.
 *
 * Invariants: Text is always escaped. Element names and tokens are not, so no user may choose them.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/base/slice.h"

/* Every document starts with this declaration. */
#define XML_DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"

/* Starts a document whose root is in S3's namespace. */
void xml_begin(GString *out, const char *root);
/* Starts a document whose root has no namespace, as in an error reply. */
void xml_begin_bare(GString *out, const char *root);
void xml_append_escaped(GString *out, struct slice text);
/* Returns false if the UTF-8 text has a character that XML 1.0 forbids even as a character
 * reference. */
bool xml_can_carry(struct slice text);

/* These are inline so that the compiler knows the lengths of the names. A listing writes thousands
 * of elements. */
static inline void xml_open(GString *out, const char *name) {
    g_string_append_c(out, '<');
    slice_append(out, slice_of(name));
    g_string_append_c(out, '>');
}

static inline void xml_close(GString *out, const char *name) {
    slice_append(out, SLICE("</"));
    slice_append(out, slice_of(name));
    g_string_append_c(out, '>');
}

/* Writes an element whose text the program has made from letters, digits and signs of a date. */
static inline void xml_token(GString *out, const char *name, struct slice token) {
    xml_open(out, name);
    slice_append(out, token);
    xml_close(out, name);
}

/* Each of the following writes a whole element. The text must be UTF-8. */
static inline void xml_slice(GString *out, const char *name, struct slice text) {
    xml_open(out, name);
    xml_append_escaped(out, text);
    xml_close(out, name);
}

static inline void xml_text(GString *out, const char *name, const char *text) {
    xml_slice(out, name, slice_of(text));
}

void xml_number(GString *out, const char *name, uint64_t number);
void xml_bool(GString *out, const char *name, bool value);
void xml_date(GString *out, const char *name, uint64_t unix_ms);
/* Writes an element that identifies a user, such as <Owner> or <Initiator>. */
void xml_user(GString *out, const char *name, struct slice user);
