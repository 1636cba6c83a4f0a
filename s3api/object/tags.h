/* tags.h: sets of tags, as pair lists in order of key, and their two written forms. */
#pragma once

#include "s3api/xml/xml_read.h"

enum {
    OBJECT_TAGS_MAX = 10,
    BUCKET_TAGS_MAX = 50,
    /* In characters. */
    TAG_KEY_MAX = 128,
    TAG_VALUE_MAX = 256,
};

/* An object's, as a URL's query. An absent text is no tags. The list is never absent. */
MUST_USE bool tags_parse_header(struct slice text, struct arena *arena, struct slice *out,
                                struct error *err);
/* The <Tag> children of an element. */
MUST_USE bool tags_parse_children(const struct xml_node *parent, size_t count_max,
                                  struct arena *arena, struct slice *out, struct error *err);
/* A whole <Tagging> document. */
MUST_USE bool tags_parse_document(struct slice text, size_t count_max, struct arena *arena,
                                  struct slice *out, struct error *err);
/* A <Tag> for each. */
void tags_write(GString *out, struct slice list);
size_t tags_count(struct slice list);
