/* policy_json.h has the ways of reading JSON that the parsers of all kinds of policy share.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include <jansson.h>

#include "src/base/arena.h"
#include "src/base/error.h"

/* Returns NULL unless the text is JSON with each member once. `fault` may be NULL. */
json_t *policy_json_load(struct slice text, json_error_t *fault);
/* Returns the text of a string, a number or a boolean. For other values it is absent. */
struct slice policy_json_scalar(struct arena *arena, const json_t *value);

/* A policy may write a list of one value as the bare value. */
size_t policy_list_size(const json_t *list);
json_t *policy_list_at(json_t *list, size_t position);
/* The result is absent unless that value is a string. */
struct slice policy_list_text(json_t *list, size_t position);

/* Both fail with ERR_MALFORMED_POLICY. `what` names the value for the message. */
MUST_USE bool policy_require_texts(json_t *list, const char *what, struct error *err);
MUST_USE bool policy_require_members(json_t *object, const char *what, const char *const *known,
                                     struct error *err);
