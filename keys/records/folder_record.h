/* folder_record.h defines the rows that sum up the objects below each folder of a bucket. The
 * `folders` projector maintains them.
 *
 * Invariants: A folder's path is empty for the root, and otherwise ends with a slash. A folder's
 * key is its parent's path followed by its own name. Its children therefore form one range of keys,
 * in the order of a listing, and its whole subtree forms another. A summary depends on the names
 * below the folder, but not on the folder's own name.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/object_record.h"
#include "keys/schema/key.h"

enum {
    /* An object that lies deeper is counted only in its folders down to this depth. */
    FOLDER_DEPTH_MAX = 32,
    FOLDER_DIGEST_WORDS = 2,
    FOLDER_SEALED_WORDS = 3,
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
/* Given the key of a folder's row, returns the last component of its path, with the slash. */
struct slice folder_name_in(struct arena *arena, struct slice key);

size_t folder_depth(struct slice path);
/* Fills `out` with the paths of the folders in which an object is counted, from the nearest up to
 * the root, and returns how many there are. The paths borrow from `object_key`. */
size_t folder_walk_to_root(struct slice object_key, struct slice out[FOLDER_DEPTH_MAX + 1]);

/* What a listing shows of an object, except its key and date. A zeroed struct means that there is
 * no object. */
struct listed {
    bool exists;
    uint64_t size;
    uint8_t md5[SEALED_MD5_BYTES]; /* The sealed MD5, or the plain MD5 padded with zeros. */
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
    uint64_t digest[FOLDER_DIGEST_WORDS]; /* A sum of hashes, so write order does not matter. */
    /* Objects whose MD5 is sealed count above, but their hashes are summed here, encrypted. See
     * src/projector/folder_digest.h. */
    uint64_t sealed_objects;
    uint64_t sealed_digest[FOLDER_SEALED_WORDS];
};

/* Adds an object to the summary if `sign` is 1, and subtracts it if `sign` is -1. `name` is the
 * object's key without the folder's path. The object's MD5 must not be sealed. */
void folder_summary_add(struct folder_summary *summary, struct slice name,
                        const struct listed *object, int sign);
struct slice folder_summary_encode(struct arena *arena, const struct folder_summary *summary);
/* An absent value decodes as an empty folder. */
MUST_USE bool folder_summary_decode(struct slice value, struct folder_summary *out,
                                    struct error *err);
