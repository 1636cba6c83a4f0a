/* user_rows.h builds the keys of the rows that describe users, and reads and writes those rows. The
 * other modules of this folder build on it.
 *
 * Invariants: Whatever changes a user's keys, address or grants also writes the user's record, so a
 * check of that one row covers them all.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/user_record.h"
#include "src/object/bucket.h"

/* How an ERR_FORMAT_HELD message names what format 1 cannot store. */
#define IDENTITIES_FEATURE "A group, an identity policy or a key's own setting"

struct user {
    struct slice name;
    struct user_record record;
};

struct slice user_id_of(struct arena *arena, const struct user *user);

struct slice user_record_key(struct arena *arena, struct slice name);
struct slice key_record_key(struct arena *arena, struct slice access_key);
/* The key of the row which records that the user has this added key. */
struct slice added_key_key(struct arena *arena, struct slice user, struct slice access_key);
/* Returns the same key whatever the case of the address. */
struct slice email_record_key(struct arena *arena, struct slice email);
/* The key of the row which records that a deleted user had this name. */
struct slice former_user_key(struct arena *arena, struct slice name);
#define LAST_USE_OF_KEY SLICE("key/")
#define LAST_USE_OF_ROLE SLICE("role/")
/* The key of the row that says when an access key or a role was last used. It goes with them. */
struct slice last_use_key(struct arena *arena, struct slice kind, struct slice name);
/* The key of the number of users, which has no row while it is 0. It sorts before every user's
 * key. */
struct slice user_count_key(void);
struct slice grant_key(struct arena *arena, const struct bucket *bucket, struct slice user_id);
/* An absent value is GRANT_NONE. */
MUST_USE bool grant_decode(struct slice value, enum grant_level *out, struct error *err);

/* Fails with ERR_NO_SUCH_USER if there is no such user. */
MUST_USE bool user_find(struct snapshot *snapshot, struct slice name, struct arena *arena,
                        struct user *out, struct error *err);
/* The same for an access key, whether or not it works. */
MUST_USE bool user_find_key_record(struct snapshot *snapshot, struct slice access_key,
                                   struct arena *arena, struct key_record *out, struct error *err);
/* Reads a user, and makes the commit depend on its record. Fails with ERR_NO_SUCH_USER if there is
 * none. */
MUST_USE bool user_require(struct decision *decision, struct slice name, struct user *out,
                           struct error *err);
/* Reads an access key, and makes the commit depend on its row. out->user is absent if there is no
 * such key. */
MUST_USE bool user_read_key(struct decision *decision, struct slice access_key,
                            struct key_record *out, struct error *err);
void user_write(struct decision *decision, const struct user *user);

/* Sets *out to a GArray of the access keys of the user, as slices in the arena: its main key, its
 * old key, and its added keys in their order. It lives as long as the arena. */
MUST_USE bool user_list_keys(struct snapshot *snapshot, const struct user *user,
                             struct arena *arena, GArray **out, struct error *err);

/* Changes the number of users, groups or managed policies, which is kept at the family's prefix.
 * Fails with ERR_TOO_MANY_USERS above `max`, naming the `things`. */
MUST_USE bool user_change_count(struct decision *decision, enum family family, int change,
                                unsigned max, const char *things, struct error *err);

/* Is called in order of name. `user` is valid only during the call. */
typedef void user_visitor(const struct user *user, void *context);
MUST_USE bool user_list(struct snapshot *snapshot, user_visitor *visit, void *context,
                        struct error *err);
/* Reads this node's own state, which may lag, so that the count can be reported without a
 * quorum. */
MUST_USE bool user_count(const struct objects *objects, uint64_t *out, struct error *err);
