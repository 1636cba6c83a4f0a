/* key.h builds and parses the keys of the metadata and of the chunk index. A key is the prefix of
 * its family, which says what kind of row it is, followed by a scope, which says what the row
 * belongs to.
 *
 * Invariants: Scopes nest in this order: bucket, object, upload, part, attempt, offset. Each scope
 * is a byte prefix of the scopes inside it and of no other, so one range of a family covers all
 * that the scope contains. Names sort in the byte order of their text.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/schema/version_id.h"
#include "src/base/arena.h"
#include "src/base/hash/checksum.h"

/* Each comment says what follows the family's prefix in a key, and then what the row holds. */
enum family {
    FAMILY_BUCKET,      /* By name. */
    FAMILY_GENERATION,  /* One row: the last generation and serial, and the bucket count. */
    FAMILY_USAGE,       /* By bucket scope. */
    FAMILY_USER,        /* By name. */
    FAMILY_ACCESS_KEY,  /* By access key. */
    FAMILY_EMAIL,       /* By address, in lower case. */
    FAMILY_FORMER_USER, /* By a deleted user's name, until a new user takes that name. */
    FAMILY_ADDED_KEY,   /* By user, then access key: a key beside those of its rotation. */
    FAMILY_GROUP,       /* By name. */
    FAMILY_POLICY,      /* By holder, which is empty for a managed policy, then name. */
    FAMILY_ROLE,        /* By name. */
    FAMILY_PROVIDER,    /* By the issuer's URL without its scheme: an OpenID provider. */
    FAMILY_LAST_USE,    /* By holder: when an access key or a role was last used. */
    FAMILY_QUOTA,       /* By bucket scope, or by user. */
    FAMILY_GRANT,       /* By bucket scope, then user: that user's grant_level. */
    FAMILY_DOCUMENT,    /* By bucket scope, then kind: a policy, CORS rules and the like. */
    FAMILY_LOCKS,       /* By bucket scope: a summary of its objects' locks. */
    FAMILY_CLEANUP,     /* By bucket scope: a deleted generation still to be cleared. */
    FAMILY_MANIFEST,    /* By object scope: the current version, unless that is a delete marker. */
    FAMILY_VERSION,     /* By version scope: all other versions, the newest first. */
    FAMILY_LINE,        /* By object scope: counters of its FAMILY_VERSION rows, if any. */
    FAMILY_FOREIGN_ID,  /* By object scope, then a foreign version id: that version's place. */
    FAMILY_LAYOUT,      /* By upload scope: the parts of a completed upload. */
    FAMILY_UPLOAD,      /* By upload scope, while it is open. */
    FAMILY_TALLY,       /* By upload scope: counts the parts written to an open upload. */
    FAMILY_PART,        /* By part scope. */
    FAMILY_CHUNKREF,    /* By offset scope. */
    FAMILY_INLINE,      /* By attempt scope: a payload too small for a pack. */
    FAMILY_MARKER,      /* By attempt or upload scope: references staged or to be released. */
    FAMILY_COUNT,       /* By SHA-256. */
    FAMILY_QUEUE,       /* By timestamp, then SHA-256. */
    FAMILY_FENCE,       /* One row: the fence's timestamp. */
    FAMILY_EXTENT,      /* By id. */
    FAMILY_WASTE,       /* By an extent's id, if it is small or has dead bytes. */
    FAMILY_STACK,       /* By id: where the stack lies. */
    FAMILY_SKETCH,      /* By generation, then feature: the SHA-256 of a chunk that has it. */
    FAMILY_BACKLOG,     /* By bucket scope, then time: a version that waits for repack. */
    FAMILY_CHANGE,      /* A feed: the change log. */
    FAMILY_OFFSET,      /* By a projector's name. */
    FAMILY_FOLDER,      /* By bucket scope, then the parent's path and a name. */
    FAMILY_CHANNEL,     /* By name. */
    FAMILY_MESSAGE,     /* By channel scope, which has the shape of a bucket's: a feed. */
    FAMILY_MESSAGE_ID,  /* By channel scope, then a writer's id: the message's position. */
    FAMILY_FLOOR,       /* By channel scope, until a deleted channel is cleared. */
    FAMILY_DELIVERY,    /* By channel scope: how far its webhook has got. */
    FAMILY_FORMER_CHANNEL, /* By the name of a deleted channel: its last position. */
    FAMILY_KV_ENTRY,       /* By channel scope, then the client's key. */
    FAMILY_KV_EXPIRY,      /* By channel scope, a time, then the client's key. */
    FAMILY_KV_DELAYED,     /* By channel scope, then a time: a message that is not due yet. */
    FAMILY_KV_TOUCHED,     /* By channel scope: set by each KV write that adds something. */
    FAMILY_REMOTE,         /* By name: another S3 server. */
    FAMILY_IMPORT,         /* By a remote's name: what is imported from it, and how far that is. */
    FAMILY_IMPORTED,       /* By bucket scope: what an import has brought into the bucket. */
    FAMILY_REPLICATION,    /* By bucket scope: what waits to be sent to a remote. */
    FAMILY_AUDIT,          /* The audit trail. */
    FAMILY_CHUNK_INDEX,    /* In the local index, by SHA-256. */
    FAMILY_PACK_RANGE,     /* In the local index, by pack, then offset. */
    FAMILY_PACK,           /* In the local index, by number. */
    FAMILIES
};

struct slice family_prefix(enum family family);
/* Returns FAMILIES if the key belongs to no family. */
enum family family_of(struct slice key);
struct slice key_of(struct arena *arena, enum family family, struct slice scope);
/* Returns the key without its family's prefix. The key must belong to `family`. */
struct slice key_scope(enum family family, struct slice key);
/* Returns the least key above all keys that start with `prefix`, which must not be all 0xff. */
struct slice key_prefix_end(struct arena *arena, struct slice prefix);
/* Returns the least key above `key`. */
struct slice key_after(struct arena *arena, struct slice key);

/* Ids of uploads sort by the time at which they began. */
struct upload_id {
    uint8_t bytes[16];
};

struct upload_id upload_id_make(uint64_t unix_us, uint64_t random);

struct slice scope_name(struct arena *arena, struct slice name);
struct slice scope_bucket(struct arena *arena, struct slice name, uint64_t generation);
struct slice scope_object(struct arena *arena, struct slice bucket_scope, struct slice object);
/* Returns the bytes that start the scope of every object whose name has this prefix. The result is
 * not itself a scope. */
struct slice scope_object_prefix(struct arena *arena, struct slice bucket_scope,
                                 struct slice prefix);
struct slice scope_upload(struct arena *arena, struct slice object_scope, struct upload_id id);
/* Versions sort newest first. scope_parse cannot tell this scope from an upload's, which has the
 * same length. */
struct slice scope_version(struct arena *arena, struct slice object_scope, struct version_id id);
struct slice scope_part(struct arena *arena, struct slice upload_scope, uint16_t number);
struct slice scope_attempt(struct arena *arena, struct slice part_scope, uint64_t attempt);
/* Offsets sort in descending order, so one seek finds the run that holds a byte. */
struct slice scope_offset(struct arena *arena, struct slice attempt_scope, uint64_t offset);

enum scope_depth {
    SCOPE_INVALID,
    SCOPE_NAME,
    SCOPE_BUCKET,
    SCOPE_OBJECT,
    SCOPE_UPLOAD,
    SCOPE_PART,
    SCOPE_ATTEMPT,
    SCOPE_OFFSET,
};

struct scope {
    enum scope_depth depth; /* The fields of deeper scopes are zero. */
    struct slice bucket;
    uint64_t generation;
    struct slice object;
    struct upload_id upload;
    uint16_t part;
    uint64_t attempt;
    uint64_t offset;
};

/* The names borrow from `bytes` or from the arena. */
struct scope scope_parse(struct arena *arena, struct slice bytes);

/* Skips the scope of that depth at the start of `bytes`, and returns the rest. */
struct slice scope_rest(struct arena *arena, struct slice bytes, enum scope_depth depth);

/* For the families whose scope is one number: extents, their waste, and stacks. */
struct slice key_by_id(struct arena *arena, enum family family, uint64_t id);
uint64_t key_id(enum family family, struct slice key);

struct slice key_count(struct arena *arena, const struct sha256 *sha);

struct queue_entry {
    uint64_t queued_ts;
    struct sha256 sha;
};

struct slice key_queue(struct arena *arena, const struct queue_entry *entry);
/* Returns a key above every queue entry older than `boundary_ts`, and below all other entries. */
struct slice key_queue_end(struct arena *arena, uint64_t boundary_ts);
MUST_USE bool key_parse_queue(struct slice key, struct queue_entry *out);
