/* folder_record.h: the rows that sum up what lies below each folder of a bucket.
 * Invariants: A folder's path is empty for the root, and otherwise ends with a slash. Its key is
 *             its parent's path and then its own name, so its children are one range, in the order
 *             of a listing, and all that is below it is another.
 *             A summary depends on the names below the folder, and not on the folder's own. */
#pragma once

#include "keys/records/object_record.h"
#include "keys/schema/key.h"

enum {
    /* An object that lies deeper counts in the folders down to this depth. */
    FOLDER_DEPTH_MAX = 32,
    FOLDER_DIGEST_WORDS = 2,
};

struct key_range {
    struct slice begin;
    struct slice end;
};

struct slice folder_key(struct arena *arena, struct slice bucket_scope, struct slice path);
struct slice folder_child_key(struct arena *arena, struct slice bucket_scope, struct slice path,
                              struct slice name);
/* Neither range holds the folder itself. */
struct key_range folder_children(struct arena *arena, struct slice bucket_scope, struct slice path);
struct key_range folder_subtree(struct arena *arena, struct slice bucket_scope, struct slice path);
/* The last step of the path of a key's folder, with its slash. */
struct slice folder_name_in(struct arena *arena, struct slice key);

size_t folder_depth(struct slice path);
/* The paths of the folders that an object counts in, from the nearest to the root. Returns how
 * many there are. They borrow from the object's key. */
size_t folder_walk_to_root(struct slice object_key, struct slice out[FOLDER_DEPTH_MAX + 1]);

/* What a listing shows of an object, but for its key and date. Zeroed, there is no object. */
struct listed {
    bool exists;
    uint64_t size;
    uint8_t md5[SEALED_MD5_BYTES]; /* Unless it is sealed, the MD5 and then zeros. */
    uint16_t md5_parts;
    bool is_sealed;
};

struct listed listed_of(const struct manifest *manifest);
struct checksum listed_md5(const struct listed *listed);
bool listed_equal(const struct listed *a, const struct listed *b);
void listed_put(GString *out, const struct listed *listed);
struct listed listed_take(struct cursor *cursor);

struct folder_summary {
    uint64_t objects;
    uint64_t bytes;
    uint64_t
        digest[FOLDER_DIGEST_WORDS]; /* A sum of hashes, so the order of writes is of no account. */
};

/* `name` is the object's key without the folder's path. `sign` is 1 or -1. */
void folder_summary_add(struct folder_summary *summary, struct slice name,
                        const struct listed *object, int sign);
struct slice folder_summary_encode(struct arena *arena, const struct folder_summary *summary);
/* An absent value is an empty folder. */
MUST_USE bool folder_summary_decode(struct slice value, struct folder_summary *out,
                                    struct error *err);
