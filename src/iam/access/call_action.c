#include "src/iam/access/call_action.h"

/* clang-format off */
static const char *const served[] = {
    "iam:GetAccountSummary", "iam:CreateUser", "iam:GetUser", "iam:UpdateUser", "iam:DeleteUser",
    "iam:ListUsers", "iam:CreateAccessKey", "iam:UpdateAccessKey", "iam:DeleteAccessKey",
    "iam:ListAccessKeys", "iam:GetAccessKeyLastUsed", "iam:CreateGroup", "iam:GetGroup",
    "iam:UpdateGroup", "iam:DeleteGroup", "iam:ListGroups", "iam:AddUserToGroup",
    "iam:RemoveUserFromGroup", "iam:ListGroupsForUser", "iam:CreateRole", "iam:GetRole",
    "iam:UpdateRole", "iam:UpdateRoleDescription", "iam:UpdateAssumeRolePolicy", "iam:DeleteRole",
    "iam:ListRoles", "iam:CreatePolicy", "iam:GetPolicy", "iam:DeletePolicy", "iam:ListPolicies",
    "iam:ListEntitiesForPolicy", "iam:CreatePolicyVersion", "iam:GetPolicyVersion",
    "iam:DeletePolicyVersion", "iam:ListPolicyVersions", "iam:SetDefaultPolicyVersion",
    "iam:PutUserPolicy", "iam:GetUserPolicy", "iam:DeleteUserPolicy", "iam:ListUserPolicies",
    "iam:AttachUserPolicy", "iam:DetachUserPolicy", "iam:ListAttachedUserPolicies",
    "iam:PutGroupPolicy", "iam:GetGroupPolicy", "iam:DeleteGroupPolicy", "iam:ListGroupPolicies",
    "iam:AttachGroupPolicy", "iam:DetachGroupPolicy", "iam:ListAttachedGroupPolicies",
    "iam:PutRolePolicy", "iam:GetRolePolicy", "iam:DeleteRolePolicy", "iam:ListRolePolicies",
    "iam:AttachRolePolicy", "iam:DetachRolePolicy", "iam:ListAttachedRolePolicies",
    "iam:PutUserPermissionsBoundary", "iam:DeleteUserPermissionsBoundary",
    "iam:PutRolePermissionsBoundary", "iam:DeleteRolePermissionsBoundary",
    "iam:CreateOpenIDConnectProvider", "iam:GetOpenIDConnectProvider",
    "iam:DeleteOpenIDConnectProvider", "iam:ListOpenIDConnectProviders",
    "iam:AddClientIDToOpenIDConnectProvider", "iam:RemoveClientIDFromOpenIDConnectProvider",
    "iam:UpdateOpenIDConnectProviderThumbprint", "iam:TagUser", "iam:UntagUser", "iam:ListUserTags",
    "iam:TagRole", "iam:UntagRole", "iam:ListRoleTags", "iam:TagPolicy", "iam:UntagPolicy",
    "iam:ListPolicyTags", "iam:TagOpenIDConnectProvider", "iam:UntagOpenIDConnectProvider",
    "iam:ListOpenIDConnectProviderTags", "sts:AssumeRole", "sts:AssumeRoleWithWebIdentity",
    "sts:GetCallerIdentity", "sts:GetSessionToken", "sts:TagSession",
};

/* AWS's other actions each have one of these words. A policy may name them, to no effect. */
static const char *const unserved_words[] = {
    "AccountAlias", "AuthorizationDetails", "AuthorizationMessage", "Certificate", "ContextKeys",
    "FederationToken", "GetAccessKeyInfo", "InstanceProfile", "LastAccessed", "LoginProfile", "MFA",
    "Organizations", "PassRole", "Password", "Report", "SAML", "ServiceAccess", "ServiceLinked",
    "ServiceSpecific", "SetContext", "Simulate", "SourceIdentity", "SSHPublicKey",
};
/* clang-format on */

static bool is_unserved(struct slice name, struct arena *arena) {
    struct slice service = slice_split(&name, ':');
    if (!slice_is_any_case(service, "iam") && !slice_is_any_case(service, "sts"))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(unserved_words); i++) {
        struct slice text = slice_of(arena_printf(arena, "*%s*", unserved_words[i]));
        struct pattern word = pattern_of(arena, text, PATTERN_WILDCARDS | PATTERN_ANY_CASE);
        if (pattern_matches(word, name, PLAIN_MATCHER))
            return true;
    }
    return false;
}

bool call_actions_add(struct call_actions *actions, struct slice name, struct arena *arena) {
    struct pattern pattern = pattern_of(arena, name, PATTERN_WILDCARDS | PATTERN_ANY_CASE);
    for (size_t i = 0; i < G_N_ELEMENTS(served); i++) {
        if (pattern_matches(pattern, slice_of(served[i]), PLAIN_MATCHER)) {
            actions->patterns[actions->count++] = pattern;
            return true;
        }
    }
    AUTO_ARENA scratch = {0};
    return is_unserved(name, &scratch);
}

bool call_actions_have(const struct call_actions *actions, const char *action,
                       struct matcher *matcher) {
    bool is_named = false;
    for (size_t i = 0; i < actions->count && !is_named; i++)
        is_named = pattern_matches(actions->patterns[i], slice_of(action), matcher);
    return is_named != actions->is_negated;
}
