/* policy_rows.h reads and writes the rows of identity policies. A managed policy stands alone and
 * is attached by name. An inline policy belongs to one holder, and goes with it.
 *
 * Invariants: A policy set names only policies that exist. A managed policy counts the sets that
 * name it, and is not deleted before that count is 0. So a later policy of the same name is
 * attached to nobody.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/schema/name_list.h"
#include "src/iam/access/identity.h"
#include "src/iam/users/user_rows.h"

enum {
    MANAGED_POLICIES_MAX = 10000,
    ATTACHED_POLICIES_MAX = 32,
    INLINE_POLICIES_MAX = 16,
};

enum holder_kind {
    HOLDER_NONE, /* The policy is managed. */
    HOLDER_USER,
    HOLDER_GROUP,
    HOLDER_ROLE,
    HOLDER_KEY,     /* It has one policy, whose name is empty. */
    HOLDER_VERSION, /* A managed policy holds its versions but the default one, as "v2". */
};

struct holder {
    enum holder_kind kind;
    struct slice name;
};

#define MANAGED ((struct holder){HOLDER_NONE, NO_SLICE})

struct slice policy_row_key(struct arena *arena, struct holder holder, struct slice name);
/* Parses the text in its dialect. Fails with ERR_MALFORMED_POLICY. */
MUST_USE bool policy_record_parse(const struct policy_record *record, struct arena *arena,
                                  const struct policy **out, struct error *err);

/* out->text is absent if the value is, unless the policy is a built-in one. Such a policy gets its
 * row when it is first attached. */
MUST_USE bool policy_decode_row(struct holder holder, struct slice name, struct slice value,
                                struct policy_record *out, struct error *err);
/* Fails with ERR_NO_SUCH_USER if there is no such policy. */
MUST_USE bool policy_find(struct snapshot *snapshot, struct holder holder, struct slice name,
                          struct arena *arena, struct policy_record *out, struct error *err);
/* Makes the commit depend on the row. out->text is absent if there is no such policy. */
MUST_USE bool policy_read(struct decision *decision, struct holder holder, struct slice name,
                          struct policy_record *out, struct error *err);
/* Creates the policy or replaces its text, which must parse. Of `wanted` it takes the dialect, the
 * text and updated_ms. The caller enters an inline policy in its holder's record. */
MUST_USE bool policy_store(struct decision *decision, struct holder holder, struct slice name,
                           struct policy_record wanted, struct error *err);

/* Attaches and detaches managed policies until the set has those of the name list. */
MUST_USE bool policy_set_replace_attached(struct decision *decision, struct policy_set *set,
                                          struct slice wanted, struct error *err);
/* Makes that managed policy the set's boundary, or none for an empty name. */
MUST_USE bool policy_set_replace_boundary(struct decision *decision, struct policy_set *set,
                                          struct slice name, struct error *err);
/* Detaches the managed policies and deletes the inline ones, for a holder that is being deleted. */
MUST_USE bool policy_set_clear(struct decision *decision, struct holder holder,
                               struct policy_set *set, struct error *err);

/* Is called for each managed policy, in order of name. The arguments last only for the call. */
typedef void policy_visitor(struct slice name, const struct policy_record *record, void *context);
MUST_USE bool policy_list_managed(struct snapshot *snapshot, policy_visitor *visit, void *context,
                                  struct error *err);
