#include "src/iam/users/builtin_policies.h"

#define ALLOWING(actions) \
    "{\"Version\":\"2012-10-17\",\"Statement\":[{\"Effect\":\"Allow\",\"Action\":[" actions \
    "],\"Resource\":\"*\"}]}"

const struct builtin_policy builtin_policies[] = {
    {BUILTIN_PREFIX "AdministratorAccess", ALLOWING("\"*\"")},
    {BUILTIN_PREFIX "AmazonS3FullAccess", ALLOWING("\"s3:*\"")},
    {BUILTIN_PREFIX "AmazonS3ReadOnlyAccess", ALLOWING("\"s3:Get*\",\"s3:List*\"")},
    {BUILTIN_PREFIX "IAMFullAccess", ALLOWING("\"iam:*\"")},
    {BUILTIN_PREFIX "IAMReadOnlyAccess", ALLOWING("\"iam:Get*\",\"iam:List*\"")},
    {NULL, NULL},
};

struct slice builtin_policy_text(struct slice name) {
    const struct builtin_policy *policy = builtin_policies;
    while (policy->name && !slice_is(name, policy->name))
        policy++;
    return slice_of(policy->text);
}
