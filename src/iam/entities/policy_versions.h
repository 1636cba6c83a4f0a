/* policy_versions.h keeps the versions of a managed policy. The policy's own row holds the default
 * version, so a request reads nothing else. Each other version has a row.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/iam/users/entity.h"

enum {
    POLICY_VERSIONS_MAX = 5
};

/* A version is a policy_record of which the number, the date, the dialect and the text count. */
struct slice policy_version_id(struct arena *arena, const struct policy_record *version);
/* Fails with ERR_NO_SUCH_USER if the policy has no such version. */
MUST_USE bool policy_version_read(struct decision *decision, const struct entity *policy,
                                  struct slice id, struct policy_record *out, struct error *err);

/* These three write the policy, which must not be a built-in one. The first gives the version its
 * number. */
MUST_USE bool policy_version_add(struct decision *decision, struct entity *policy,
                                 struct policy_record *version, bool is_default, struct error *err);
MUST_USE bool policy_version_choose(struct decision *decision, struct entity *policy,
                                    struct slice id, struct error *err);
MUST_USE bool policy_version_remove(struct decision *decision, struct entity *policy,
                                    struct slice id, struct error *err);
