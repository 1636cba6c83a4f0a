/* attributes.h defines what is stored with an object beside its bytes: headers, tags, owner, ACL,
 * lock and encryption. Manifests and the records of multipart uploads embed these attributes.
 *
 * Invariants: Decoded slices borrow from the value. A zeroed struct attributes describes a plain
 * object that belongs to the bucket's owner. The numbers of the enums are stored on disk.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/schema/value.h"

enum lock_mode {
    LOCK_NONE = 0,
    LOCK_GOVERNANCE = 1,
    LOCK_COMPLIANCE = 2,
};

enum legal_hold {
    HOLD_UNSET = 0,
    HOLD_OFF = 1,
    HOLD_ON = 2,
};

struct lock {
    enum lock_mode mode;
    enum legal_hold hold;
    uint64_t until_ms; /* 0 without a mode. */
};

enum encryption_kind {
    ENCRYPTION_NONE = 0,
    ENCRYPTION_MASTER = 1,   /* SSE-S3 */
    ENCRYPTION_CUSTOMER = 2, /* SSE-C */
};

struct encryption {
    enum encryption_kind kind;
    struct slice key_check; /* Tells the right key from a wrong one, and reveals neither. */
};

struct attributes {
    struct slice headers; /* A pair list of content headers and user metadata. */
    struct slice tags;    /* A pair list. */
    struct slice owner;   /* Empty if the bucket's owner owns the object. */
    struct slice acl;     /* Empty if the ACL only gives the owner full control. */
    struct lock lock;
    struct encryption encryption;
};

void attributes_put(GString *out, const struct attributes *attributes);
void attributes_take(struct cursor *cursor, struct attributes *out);

/* A pair list is a sequence of names and values, each preceded by its length. */
void pair_list_add(GString *list, struct slice name, struct slice value);
/* Takes the first pair off *list. Returns false at the end of the list. */
bool pair_list_next(struct slice *list, struct slice *name, struct slice *value);
/* Returns an absent slice if the list has no such name. */
struct slice pair_list_find(struct slice list, struct slice name);
