/* user_rows.h: where users' rows are, and how a transaction reads them.
 * Invariants: Whatever changes a user's keys, address or grants writes the user's record too, so
 *             a check of that one row covers them all. */
#pragma once

#include "keys/records/user_record.h"
#include "src/object/bucket.h"

struct user {
    struct slice name;
    struct user_record record;
};

struct slice user_id_of(struct arena *arena, const struct user *user);

struct slice user_record_key(struct arena *arena, struct slice name);
struct slice key_record_key(struct arena *arena, struct slice access_key);
/* The same for an address in any case. */
struct slice email_record_key(struct arena *arena, struct slice email);
/* Of the row that says that a deleted user had this name. */
struct slice former_user_key(struct arena *arena, struct slice name);
/* Of the number of users, which has no row while it is 0. It sorts before every user's. */
struct slice user_count_key(void);
struct slice grant_key(struct arena *arena, const struct bucket *bucket, struct slice user_id);
/* An absent value is GRANT_NONE. */
MUST_USE bool grant_decode(struct slice value, enum grant_level *out, struct error *err);

/* The commit depends on what these two read. This one fails with ERR_NO_SUCH_USER. */
MUST_USE bool user_require(struct decision *decision, struct slice name, struct user *out,
                           struct error *err);
/* out->user is absent if there is no such key. */
MUST_USE bool user_read_key(struct decision *decision, struct slice access_key,
                            struct key_record *out, struct error *err);
void user_write(struct decision *decision, const struct user *user);

/* In order of name. The user lasts for the call. */
typedef void user_visitor(const struct user *user, void *context);
MUST_USE bool user_list(struct snapshot *snapshot, user_visitor *visit, void *context,
                        struct error *err);
/* As this node has applied it, so that it can be reported without a quorum. */
MUST_USE bool user_count(const struct objects *objects, uint64_t *out, struct error *err);
