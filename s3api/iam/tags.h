/* tags.h reads the tags of entities and of sessions. tags.c also holds the handlers on tags.
 *
 * Invariants: The keys of an entity's tags differ in more than their case.
 *
 * Threads: Only the thread that is serving a call may pass it to these functions. */
#pragma once

#include "s3api/iam/call.h"

enum {
    IAM_TAGS_MAX = 50
};

MUST_USE bool iam_tag_check(struct slice key, struct slice value, struct error *err);
/* Puts a pair list into the call's context, as aws:RequestTag and aws:TagKeys. */
void iam_tags_set_context(struct call *call, struct slice tags);
/* Reads the parameter Tags as a pair list, and puts it into the call's context. */
MUST_USE bool iam_tags_read(struct call *call, struct slice *out, struct error *err);
/* Gives a new entity the call's tags, and authorizes its creation. With tags, that also takes the
 * right to tag it. */
MUST_USE bool iam_tags_authorize_creation(struct call *call, struct entity *entity,
                                          struct error *err);
