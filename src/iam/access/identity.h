/* identity.h holds the policies that come with a caller, whichever bucket it turns to.
 *
 * Threads: This header only defines a type. Threads may share the policies, which never change. */
#pragma once

#include <stddef.h>

struct policy;

/* Zeroed, it has no policies. */
struct identity {
    const struct policy **policies; /* Those of the user and of its groups. */
    size_t count;
    const struct policy *key_policy; /* NULL unless the access key has one. It only narrows. */
};
