/* bucket_record.h defines the row that describes a bucket. The row holds the settings that most
 * requests need; longer settings, called documents, have rows of their own.
 *
 * Invariants: Decoded slices borrow from the value. The numbers of the enums are stored on disk.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/attributes.h"

/* The user that the root access keys belong to. */
#define ROOT_USER "root"

enum versioning {
    VERSIONING_NEVER = 0,
    VERSIONING_ENABLED = 1,
    VERSIONING_SUSPENDED = 2,
};

enum ownership {
    OWNERSHIP_UNSET = 0, /* Behaves like OWNERSHIP_OBJECT_WRITER. */
    OWNERSHIP_OBJECT_WRITER = 1,
    OWNERSHIP_PREFERRED = 2,
    OWNERSHIP_ENFORCED = 3,
};

enum public_block {
    PUBLIC_BLOCK_IS_SET = 1,
    BLOCK_PUBLIC_ACLS = 2,
    IGNORE_PUBLIC_ACLS = 4,
    BLOCK_PUBLIC_POLICY = 8,
    RESTRICT_PUBLIC_BUCKETS = 16,
};

/* The settings that are long enough for rows of their own. */
enum document_kind {
    DOCUMENT_POLICY = 0,
    DOCUMENT_CORS = 1,
    DOCUMENT_LIFECYCLE = 2,
    DOCUMENT_TAGS = 3,
    DOCUMENT_NOTIFICATIONS = 4,
    DOCUMENT_REPLICATION = 5,
    DOCUMENT_WEBSITE = 6,
    DOCUMENT_KINDS
};

/* What the operator allows a user to do in a bucket that another user owns. */
enum grant_level {
    GRANT_NONE = 0,
    GRANT_READ_ONLY = 1,
    GRANT_READ_WRITE = 2,
};

struct default_retention {
    enum lock_mode mode;
    uint64_t days; /* With a mode, exactly one of these two is above 0. */
    uint64_t years;
};

struct bucket_record {
    uint64_t generation;
    uint64_t created_ms;
    struct slice owner;
    struct slice location;
    struct slice acl; /* Empty if the ACL only gives the owner full control. */
    enum ownership ownership;
    unsigned public_block; /* Flags from enum public_block. */
    unsigned documents;    /* Bit k is set if the bucket has a document of kind k. */
    enum versioning versioning;
    bool has_lock;
    struct default_retention retention;
    enum encryption_kind encryption; /* The default for objects that ask for no encryption. */
    /* These two need format level 2. */
    uint64_t quota_bytes; /* 0 for none. */
    bool has_share;       /* The bucket's bytes are added to its owner's total: see quota_key.h. */
};

struct slice bucket_record_encode(struct arena *arena, const struct bucket_record *record);
MUST_USE bool bucket_record_decode(struct slice value, struct bucket_record *out,
                                   struct error *err);

/* The counters of a usage row. */
enum usage_field {
    USAGE_OBJECTS,
    USAGE_BYTES,      /* Of all versions. */
    USAGE_VERSIONS,   /* Noncurrent versions and delete markers. */
    USAGE_PART_BYTES, /* Of open uploads, from format level 2. */
};

/* The counters of a bucket's row in FAMILY_LOCKS. The first two count the versions that have a
 * legal hold and those that have a retention. */
enum locks_field {
    LOCKS_HELD,
    LOCKS_RETAINED,
    LOCKS_LATEST_MS, /* No retention in the bucket has ever ended later. */
};
