/* xml_read.h: parses a request's XML into a small tree. The only user of libxml2.
 * Invariants: A DOCTYPE is refused, so no entity is ever expanded or fetched.
 *             Time and memory are in proportion to the text. Namespaces are ignored. */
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
    struct slice text;           /* As it is, blanks included. Empty if the element has children. */
    const char *stray_attribute; /* One that is no namespace's and no grantee's type, or NULL. */
    struct xml_node *first_child;
    struct xml_node *next;
};

/* Call once, before any thread parses. */
void xml_init(void);
/* Fails with ERR_MALFORMED_XML, also if the root has another name than `root` or an SDK's for it.
 */
MUST_USE bool xml_parse(struct slice text, const char *root, struct arena *arena,
                        const struct xml_node **out, struct error *err);

/* The first node of that name among `node` and those after it, or NULL. */
const struct xml_node *xml_find(const struct xml_node *node, const char *name);
#define xml_for_each(child, parent, name) \
    for (const struct xml_node *(child) = xml_find((parent)->first_child, name); child; \
         (child) = xml_find((child)->next, name))
size_t xml_count(const struct xml_node *parent, const char *name);
/* The trimmed text of the first such child, or absent. */
struct slice xml_value(const struct xml_node *parent, const char *name);
/* `shape` names the children that an element may have, such as "ID Status! Rule*": one with ! is
 * required, and one with * may repeat. Fails with ERR_MALFORMED_XML, naming the element at fault,
 * so that a misspelt setting is never ignored. One that belongs to a feature that Talus lacks
 * fails with ERR_NOT_IMPLEMENTED. */
MUST_USE bool xml_require_shape(const struct xml_node *node, const char *shape, struct error *err);
/* Fails if a child of `node` holds markup, which would be read as an empty text. */
MUST_USE bool xml_require_leaves(const struct xml_node *node, struct error *err);
/* Sets *out to the position of that child's value among `names`, which end with NULL.
 * Leaves it alone if there is no such child. An empty name matches nothing. */
MUST_USE bool xml_read_choice(const struct xml_node *parent, const char *child,
                              const char *const *names, unsigned *out, struct error *err);
