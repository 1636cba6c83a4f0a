/* tags.h parses and writes sets of tags, in the form of the x-amz-tagging header and as XML. A
 * parsed set is a pair list, sorted by key.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "s3api/xml/xml_read.h"

enum {
    OBJECT_TAGS_MAX = 10,
    BUCKET_TAGS_MAX = 50,
    /* In characters. */
    TAG_KEY_MAX = 128,
    TAG_VALUE_MAX = 256,
};

/* Parses an object's tags from x-amz-tagging, which has the form of a URL's query. An absent text
 * means no tags. *out may be empty, but is never absent. */
MUST_USE bool tags_parse_header(struct slice text, struct arena *arena, struct slice *out,
                                struct error *err);
/* Parses the <Tag> children of an element. */
MUST_USE bool tags_parse_children(const struct xml_node *parent, size_t count_max,
                                  struct arena *arena, struct slice *out, struct error *err);
/* Parses a whole <Tagging> document. */
MUST_USE bool tags_parse_document(struct slice text, size_t count_max, struct arena *arena,
                                  struct slice *out, struct error *err);
/* Writes a <Tag> element for each tag. */
void tags_write(GString *out, struct slice list);
size_t tags_count(struct slice list);
