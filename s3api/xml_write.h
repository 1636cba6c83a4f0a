/* xml_write.h: S3's XML replies. Names are literals; text is always escaped. */
#pragma once

#include "src/base/slice.h"

/* Starts a document whose root is in S3's namespace. */
void xml_begin(GString *out, const char *root);
/* The same, without the namespace, as errors have it. */
void xml_begin_bare(GString *out, const char *root);
void xml_open(GString *out, const char *name);
void xml_close(GString *out, const char *name);
void xml_append_escaped(GString *out, struct slice text);
/* False for UTF-8 with a character that XML 1.0 forbids even as a reference. */
bool xml_can_carry(struct slice text);

/* Whole elements. The text must be UTF-8. */
void xml_slice(GString *out, const char *name, struct slice text);
void xml_text(GString *out, const char *name, const char *text);
void xml_number(GString *out, const char *name, uint64_t number);
void xml_bool(GString *out, const char *name, bool value);
void xml_date(GString *out, const char *name, uint64_t unix_ms);
/* An Owner or an Initiator. */
void xml_user(GString *out, const char *name, struct slice user);
