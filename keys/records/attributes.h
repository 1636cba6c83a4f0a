/* attributes.h: what is said of an object when it is written, beside its bytes.
 * Invariants: Decoded slices borrow from the value. Zeroed, it is a plain object of the bucket's
 *             owner. The numbers of the enums are stored. */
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
    struct slice owner;   /* Empty if it is the bucket's owner. */
    struct slice acl;     /* Empty if it only gives its owner full control. */
    struct lock lock;
    struct encryption encryption;
};

void attributes_put(GString *out, const struct attributes *attributes);
void attributes_take(struct cursor *cursor, struct attributes *out);

void pair_list_add(GString *list, struct slice name, struct slice value);
/* False at the end of the list. */
bool pair_list_next(struct slice *list, struct slice *name, struct slice *value);
/* Absent if the list has no such name. */
struct slice pair_list_find(struct slice list, struct slice name);
