/* event_record.h defines S3 events, which say what happened to an object, in the form in which a
 * channel stores them.
 *
 * Invariants: Decoded slices borrow from the encoded bytes. The numbers of enum event_kind are
 * stored on disk.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/folder_record.h"

enum event_kind {
    EVENT_NONE = 0,
    EVENT_PUT = 1,
    EVENT_POST = 2,
    EVENT_COPY = 3,
    EVENT_COMPLETE = 4,
    EVENT_DELETE = 5,
    EVENT_DELETE_MARKER = 6,
    EVENT_EXPIRY = 7,
    EVENT_EXPIRY_MARKER = 8,
    EVENT_PUT_TAGS = 9,
    EVENT_DELETE_TAGS = 10,
    EVENT_PUT_ACL = 11,
    EVENT_KINDS
};

/* Such as "ObjectCreated:Put". */
extern const char *const event_names[EVENT_KINDS];

/* Bit n stands for kind n. */
typedef uint64_t event_set;
#define EVENT_BIT(kind) ((event_set)1 << (kind))
/* Returns the kinds that a name such as "s3:ObjectCreated:*" stands for. The set is empty if Talus
 * supports none of them. */
event_set event_set_named(struct slice name);

/* The request that caused a change. A zeroed cause means that the change has no event. */
struct cause {
    enum event_kind kind;
    struct slice user; /* Empty for an anonymous request or a lifecycle rule. */
    struct slice address;
    struct slice request_id;
};

#define NO_CAUSE ((struct cause){.kind = EVENT_NONE})

struct event {
    struct cause cause;
    struct slice rule_id;
    struct slice bucket;
    struct slice bucket_owner;
    struct slice location;
    struct slice key;
    struct slice version_id; /* Empty in a bucket that has never had versioning. */
    struct listed object;    /* `exists` is false for a delete marker. */
};

struct slice event_encode(struct arena *arena, const struct event *event);
MUST_USE bool event_decode(struct slice bytes, struct event *out, struct error *err);
/* Escapes a key as events spell it: as for a URL, but slashes stay and a space becomes +. */
struct slice event_escape_key(struct arena *arena, struct slice key);
