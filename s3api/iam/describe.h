/* describe.h writes entities, tags and policy documents as IAM's XML has them.
 *
 * Threads: Only the thread that is serving a call may pass it to these functions. */
#pragma once

#include "s3api/iam/call.h"

/* Writes the entity's fields, with no element around them. As at AWS, a listing leaves out tags,
 * the boundary and a role's last use. */
MUST_USE bool describe_entity(struct call *call, struct entity *entity, bool is_listed,
                              struct error *err);
/* Writes all its fields, inside an element such as <User>. */
MUST_USE bool describe_whole(struct call *call, struct entity *entity, struct error *err);
/* A member_writer for page.h. The context points to the enum entity_kind. */
MUST_USE bool describe_listed(struct call *call, struct slice name, const void *kind,
                              struct error *err);

/* Returns the name that IAM shows, which is without an account or the prefix of a built-in. */
struct slice describe_name(const struct entity *entity);
/* These two write one element, such as <UserName> or <UserId>. */
void describe_name_element(struct call *call, const struct entity *entity);
void describe_id_element(struct call *call, struct entity *entity);
/* IAM sends a policy's text escaped as in a URL. */
void describe_document(GString *out, const char *element, struct slice text);
/* Writes nothing if the pair list is empty. */
void describe_tags(GString *out, struct slice tags);
