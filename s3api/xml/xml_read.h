/* xml_read.h parses the XML of a request into a small tree, and checks that tree against the
 * elements that a handler expects. It is the only user of libxml2.
 *
 * Invariants: A DOCTYPE is refused, so no entity is ever expanded or fetched. Time and memory are
 * in proportion to the length of the text. Namespaces are ignored.
 *
 * Threads: Once xml_init has returned, any thread may call these functions. */
#pragma once

#include "src/base/arena.h"
#include "src/base/error.h"

enum {
    XML_DEPTH_MAX = 16,
    XML_ELEMENTS_MAX = 80000,
    XML_ATTRIBUTES_MAX = 16, /* On one element. */
    XML_TAG_BYTES_MAX = 64 * KIB,
};

struct xml_node {
    const char *name;
    struct slice text; /* Not trimmed. Empty if the element has children. */
    /* The name of the first attribute that has no namespace prefix and is not a grantee's "type",
     * or NULL. xml_require_shape refuses an element that has such an attribute. */
    const char *unexpected_attribute;
    struct xml_node *first_child;
    struct xml_node *next;
};

/* Call once, before any thread parses. */
void xml_init(void);
/* Parses `text` into a tree in the arena. Fails with ERR_MALFORMED_XML if the text is malformed, or
 * if its root element is named neither `root` nor an alias that some SDK uses for `root`. */
MUST_USE bool xml_parse(struct slice text, const char *root, struct arena *arena,
                        const struct xml_node **out, struct error *err);

/* The first node of that name among `node` and those after it, or NULL. */
const struct xml_node *xml_find(const struct xml_node *node, const char *name);
#define xml_for_each(child, parent, name) \
    for (const struct xml_node *(child) = xml_find((parent)->first_child, name); child; \
         (child) = xml_find((child)->next, name))
size_t xml_count(const struct xml_node *parent, const char *name);
/* Returns the trimmed text of the first child with this name, or an absent slice. */
struct slice xml_value(const struct xml_node *parent, const char *name);
/* `shape` names the children that an element may have, such as "ID Status! Rule*": a child marked !
 * is required, and a child marked * may repeat. Any mismatch fails with ERR_MALFORMED_XML and names
 * the element at fault, so that a misspelt setting is never ignored. An element that belongs to a
 * feature that Talus lacks fails with ERR_NOT_IMPLEMENTED. */
MUST_USE bool xml_require_shape(const struct xml_node *node, const char *shape, struct error *err);
/* Fails if a child of `node` holds markup, which would be read as an empty text. */
MUST_USE bool xml_require_leaves(const struct xml_node *node, struct error *err);
/* Sets *out to the index of the child's value in `names`, which ends with NULL. Leaves *out alone
 * if there is no such child. An empty string in `names` matches nothing. */
MUST_USE bool xml_read_choice(const struct xml_node *parent, const char *child,
                              const char *const *names, unsigned *out, struct error *err);
