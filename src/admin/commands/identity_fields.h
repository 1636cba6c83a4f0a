/* identity_fields.h has the fields that the commands on users, keys, groups and policies share.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/admin/call.h"
#include "src/iam/users/added_keys.h"

/* An access key or a secret that is NULL is replaced by a random one. */
struct key_pair fields_make_pair(const struct admin_call *call, const char *access_key,
                                 const char *secret);
/* Fails with ERR_USER_EXISTS for the root access key. */
MUST_USE bool fields_require_not_root(const struct admin_call *call, struct slice access_key,
                                      struct error *err);
/* Sets *out to 0 if `text` is NULL. */
MUST_USE bool fields_read_expiry(const char *text, uint64_t *out, struct error *err);

/* Returns a name list as an array. */
json_t *fields_of_names(struct slice names);
/* Adds "dialect", and "document" with the policy's text. */
void fields_add_document(json_t *object, const struct policy_record *record);
/* Adds "policies", and "inline_policies" with their texts. */
MUST_USE bool fields_add_policies(json_t *object, struct snapshot *snapshot, struct holder holder,
                                  const struct policy_set *set, struct error *err);
/* Returns what may be shown of a key, which is all but its secret. */
MUST_USE bool fields_add_key(json_t *rows, struct snapshot *snapshot, struct slice access_key,
                             const struct key_record *record, struct error *err);
