#include "s3api/xml/xml_read.h"

#include <libxml/parser.h>

enum {
    FEED_BYTES = 16 * KIB
};

struct parse {
    xmlParserCtxt *parser;
    struct arena *arena;
    struct error *err;
    bool failed;
    size_t elements;
    size_t unconsumed_bytes; /* Fed since the parser last reported anything. */
    GString *text;
    size_t depth;
    struct xml_node document;
    struct xml_node *open[XML_DEPTH_MAX + 1];
    struct xml_node **tail; /* Where the next element is linked in. */
};

static void refuse(struct parse *parse, const char *reason) {
    if (!parse->failed)
        error_explain(parse->err, ERR_MALFORMED_XML, "The XML is malformed: %s", reason);
    parse->failed = true;
}

static void stop(struct parse *parse, const char *reason) {
    refuse(parse, reason);
    xmlStopParser(parse->parser);
}

/* Stops the parser and returns true if text stands beside child elements. No S3 document has such
 * text, and dropping it could widen a filter. */
static bool stop_at_mixed_content(struct parse *parse) {
    if (slice_trim(slice_of_string(parse->text)).len == 0)
        return false;
    stop(parse, "an element holds both text and elements.");
    return true;
}

static const char *find_unexpected_attribute(struct parse *parse, const xmlChar **attributes,
                                             int count) {
    enum {
        NAME,
        PREFIX,
        FIELDS = 5
    };
    for (const xmlChar **fields = attributes; count > 0; fields += FIELDS, count--)
        if (!fields[PREFIX] && !g_str_equal(fields[NAME], "type"))
            return arena_printf(parse->arena, "%s", fields[NAME]);
    return NULL;
}

static void on_start(void *context, const xmlChar *name, const xmlChar *prefix G_GNUC_UNUSED,
                     const xmlChar *uri G_GNUC_UNUSED, int namespace_count,
                     const xmlChar **namespaces G_GNUC_UNUSED, int attribute_count,
                     int defaulted_count G_GNUC_UNUSED, const xmlChar **attributes) {
    struct parse *parse = context;
    if (parse->depth == XML_DEPTH_MAX || ++parse->elements > XML_ELEMENTS_MAX ||
        namespace_count + attribute_count > XML_ATTRIBUTES_MAX) {
        stop(parse, "it is too deep, or has too many elements or attributes.");
        return;
    }
    if (stop_at_mixed_content(parse))
        return;
    struct xml_node *node = arena_new(parse->arena, struct xml_node, 1);
    node->name = arena_copy(parse->arena, slice_of((const char *)name)).ptr;
    node->unexpected_attribute = find_unexpected_attribute(parse, attributes, attribute_count);
    *parse->tail = node;
    parse->tail = &node->first_child;
    parse->open[++parse->depth] = node;
    parse->unconsumed_bytes = 0;
    g_string_truncate(parse->text, 0);
}

static void on_end(void *context, const xmlChar *name G_GNUC_UNUSED,
                   const xmlChar *prefix G_GNUC_UNUSED, const xmlChar *uri G_GNUC_UNUSED) {
    struct parse *parse = context;
    if (parse->failed || (parse->open[parse->depth]->first_child && stop_at_mixed_content(parse)))
        return;
    struct xml_node *node = parse->open[parse->depth--];
    node->text =
        node->first_child ? SLICE("") : arena_copy(parse->arena, slice_of_string(parse->text));
    parse->tail = &node->next;
    g_string_truncate(parse->text, 0);
}

static void on_text(void *context, const xmlChar *text, int len) {
    struct parse *parse = context;
    g_string_append_len(parse->text, (const char *)text, len);
    parse->unconsumed_bytes = 0;
}

static void on_doctype(void *context, const xmlChar *name G_GNUC_UNUSED,
                       const xmlChar *public_id G_GNUC_UNUSED,
                       const xmlChar *system_id G_GNUC_UNUSED) {
    stop(context, "a DOCTYPE is not allowed.");
}

static void on_error(void *context, xmlError *error) {
    if (error->level != XML_ERR_FATAL)
        return;
    g_autofree char *reason = g_strdup_printf("line %d: %s", error->line, error->message);
    refuse(context, g_strchomp(reason));
}

static void ignore_message(void *context G_GNUC_UNUSED, const char *format G_GNUC_UNUSED, ...) {
}

void xml_init(void) {
    xmlInitParser();
    /* Encoding errors bypass the parser's own handler, and would go to the log unescaped. */
    xmlThrDefSetGenericErrorFunc(NULL, ignore_message);
}

/* Feeds the text to the parser in pieces, so that an overlong tag is refused before the parser has
 * spent time on it. */
static void feed(struct parse *parse, struct slice text) {
    while (text.len && !parse->failed) {
        struct slice piece = slice_head(text, FEED_BYTES);
        text = slice_skip(text, piece.len);
        parse->unconsumed_bytes += piece.len;
        if (parse->unconsumed_bytes > XML_TAG_BYTES_MAX)
            refuse(parse, "a tag or a comment is longer than 64 KiB.");
        else if (xmlParseChunk(parse->parser, piece.ptr, (int)piece.len, text.len == 0) != 0 &&
                 !parse->parser->wellFormed)
            refuse(parse, "it cannot be parsed.");
    }
}

/* Some released SDKs name the root element after their own type or field, and AWS accepts those
 * names. */
static const struct {
    const char *root;
    const char *alias;
} root_aliases[] = {
    {"CompleteMultipartUpload", "CompletedMultipartUpload"},
    {"CompleteMultipartUpload", "CompleteUpload"},
    {"CompleteMultipartUpload", "MultipartUpload"},
    {"CreateBucketConfiguration", "CreateBucketConstraint"},
    {"LegalHold", "ObjectLockLegalHold"},
    {"LifecycleConfiguration", "BucketLifecycleConfiguration"},
    {"Retention", "ObjectLockRetention"},
};

static const struct xml_node *find_root(const struct xml_node *document, const char *root) {
    const struct xml_node *found = xml_find(document->first_child, root);
    for (size_t i = 0; i < G_N_ELEMENTS(root_aliases) && !found; i++)
        if (g_str_equal(root_aliases[i].root, root))
            found = xml_find(document->first_child, root_aliases[i].alias);
    return found;
}

bool xml_parse(struct slice text, const char *root, struct arena *arena,
               const struct xml_node **out, struct error *err) {
    xmlSAXHandler handler = {
        .initialized = XML_SAX2_MAGIC,
        .startElementNs = on_start,
        .endElementNs = on_end,
        .characters = on_text,
        .ignorableWhitespace = on_text,
        .cdataBlock = on_text,
        .internalSubset = on_doctype,
        .serror = on_error,
    };
    g_autoptr(GString) element_text = g_string_new(NULL);
    struct parse parse = {.arena = arena, .err = err, .text = element_text};
    parse.tail = &parse.document.first_child;
    parse.parser = xmlCreatePushParserCtxt(&handler, &parse, NULL, 0, NULL);
    if (!parse.parser)
        return error_set(err, ERR_INTERNAL, "cannot create an XML parser");
    xmlCtxtUseOptions(parse.parser, XML_PARSE_NONET);
    /* A here-document or a template often starts with a blank line, even after a BOM. */
    slice_take_prefix(&text, "\xef\xbb\xbf");
    while (text.len && g_ascii_isspace(text.ptr[0]))
        text = slice_skip(text, 1);
    feed(&parse, text);
    xmlFreeParserCtxt(parse.parser);
    if (parse.failed)
        return false;
    *out = find_root(&parse.document, root);
    if (!*out || parse.depth)
        return error_explain(err, ERR_MALFORMED_XML, "The body is not a whole <%s> document.",
                             root);
    return true;
}

const struct xml_node *xml_find(const struct xml_node *node, const char *name) {
    while (node && strcmp(node->name, name) != 0)
        node = node->next;
    return node;
}

size_t xml_count(const struct xml_node *parent, const char *name) {
    size_t count = 0;
    xml_for_each(child, parent, name)
        count++;
    return count;
}

struct slice xml_value(const struct xml_node *parent, const char *name) {
    const struct xml_node *child = xml_find(parent->first_child, name);
    return child ? slice_trim(child->text) : NO_SLICE;
}
