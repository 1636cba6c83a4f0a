/* action.h lists what a caller can be allowed to do. Each action has a name in bucket policies, and
 * a rule that says which ACL permission and which grant allow it.
 *
 * Threads: The tables are constant, so any thread may call these functions. */
#pragma once

#include "src/iam/access/acl.h"

enum action {
    ACTION_LIST_ALL_BUCKETS,
    ACTION_CREATE_BUCKET,
    ACTION_DELETE_BUCKET,
    ACTION_LIST_BUCKET,
    ACTION_LIST_VERSIONS,
    ACTION_LIST_UPLOADS,
    ACTION_GET_LOCATION,
    ACTION_GET_BUCKET_ACL,
    ACTION_PUT_BUCKET_ACL,
    ACTION_GET_POLICY,
    ACTION_PUT_POLICY,
    ACTION_DELETE_POLICY,
    ACTION_GET_POLICY_STATUS,
    ACTION_GET_PUBLIC_BLOCK,
    ACTION_PUT_PUBLIC_BLOCK,
    ACTION_GET_OWNERSHIP,
    ACTION_PUT_OWNERSHIP,
    ACTION_GET_VERSIONING,
    ACTION_PUT_VERSIONING,
    ACTION_GET_BUCKET_LOCK,
    ACTION_PUT_BUCKET_LOCK,
    ACTION_GET_LIFECYCLE,
    ACTION_PUT_LIFECYCLE,
    ACTION_GET_CORS,
    ACTION_PUT_CORS,
    ACTION_GET_BUCKET_TAGS,
    ACTION_PUT_BUCKET_TAGS,
    ACTION_GET_NOTIFICATION,
    ACTION_PUT_NOTIFICATION,
    ACTION_GET_ENCRYPTION,
    ACTION_PUT_ENCRYPTION,
    ACTION_GET_REQUEST_PAYMENT,
    ACTION_GET_ABAC,
    ACTION_GET_ACCELERATE,
    ACTION_GET_ANALYTICS,
    ACTION_GET_INVENTORY,
    ACTION_GET_LOGGING,
    ACTION_GET_METADATA_TABLE,
    ACTION_GET_METRICS,
    ACTION_GET_REPLICATION,
    ACTION_GET_TIERING,
    ACTION_GET_WEBSITE,
    ACTION_PUT_WEBSITE,
    ACTION_DELETE_WEBSITE,
    ACTION_PUT_REPLICATION,
    ACTION_REPLICATE_OBJECT,
    ACTION_REPLICATE_DELETE,
    ACTION_REPLICATE_TAGS,
    ACTION_GET_OBJECT,
    ACTION_GET_VERSION,
    ACTION_GET_ATTRIBUTES,
    ACTION_GET_VERSION_ATTRIBUTES,
    ACTION_PUT_OBJECT,
    ACTION_DELETE_OBJECT,
    ACTION_DELETE_VERSION,
    ACTION_GET_OBJECT_ACL,
    ACTION_GET_VERSION_ACL,
    ACTION_PUT_OBJECT_ACL,
    ACTION_PUT_VERSION_ACL,
    ACTION_GET_OBJECT_TAGS,
    ACTION_GET_VERSION_TAGS,
    ACTION_PUT_OBJECT_TAGS,
    ACTION_PUT_VERSION_TAGS,
    ACTION_DELETE_OBJECT_TAGS,
    ACTION_DELETE_VERSION_TAGS,
    ACTION_GET_RETENTION,
    ACTION_PUT_RETENTION,
    ACTION_GET_LEGAL_HOLD,
    ACTION_PUT_LEGAL_HOLD,
    ACTION_BYPASS_GOVERNANCE,
    ACTION_ABORT_UPLOAD,
    ACTION_LIST_PARTS,
    ACTIONS
};

/* What an action is done to, which determines who can allow it. The order is from the widest to the
 * narrowest. */
enum subject {
    SUBJECT_SERVICE,
    SUBJECT_BUCKET,
    SUBJECT_KEY,      /* A key, whichever object has it now. */
    SUBJECT_UPLOAD,   /* A multipart upload. Its initiator is allowed too. */
    SUBJECT_LOCK,     /* A version's retention or legal hold. */
    SUBJECT_TAGS,     /* A version's tags. The version's owner is allowed too. */
    SUBJECT_CONTENTS, /* A version's bytes and ACL, which only the version's owner can share. */
};

struct action_rule {
    const char *name; /* In a policy. */
    enum subject subject;
    enum permission permission; /* The ACL permission that allows the action, if any does. */
    enum grant_level grant;     /* The lowest operator's grant that allows it, if any does. */
};

extern const struct action_rule action_rules[ACTIONS];

/* Bit n stands for action n. */
typedef unsigned __int128 action_set;
#define ACTION_BIT(action) ((action_set)1 << (action))
/* A policy of format 1 could name these to no effect, with any condition. */
#define ACTIONS_OF_UNSET_SETTINGS \
    (ACTION_BIT(ACTION_REPLICATE_TAGS + 1) - ACTION_BIT(ACTION_GET_ABAC))

/* Adds the actions that `name` stands for in a policy; it may have wildcards. Returns false if the
 * name matches no action of Talus or of AWS. */
MUST_USE bool action_set_add(action_set *set, struct slice name);
/* If the request names a version, returns the action's counterpart for versions, if it has one.
 * Otherwise returns `action`. */
enum action action_on_version(enum action action, bool names_version);
/* Adds each action's counterpart for versions, and ListBucketVersions for ListBucket. Every object
 * has a version, so a caller could otherwise get around a Deny by naming the version. */
action_set action_set_with_versions(action_set set);
