#include "src/iam/users/user.h"

#include "src/iam/users/identity_load.h"
#include "src/iam/users/user_rows.h"
#include "src/object/crypto/secret.h"

bool user_find_key(struct vault *vault, struct snapshot *snapshot, struct slice access_key,
                   uint64_t now_ms, struct arena *arena, struct key_holder *out,
                   struct error *err) {
    struct row row;
    struct key_record record = {0};
    if (!row_get(snapshot, key_record_key(arena, access_key), arena, &row, err) ||
        (row.value.ptr && !key_record_decode(row.value, &record, err)))
        return false;
    /* An unknown key and a disabled key get the same error, because the caller has not yet proved
     * that the key is its own. */
    bool has_expired = record.terms.expires_ms && record.terms.expires_ms <= now_ms;
    if (!row.value.ptr || record.is_disabled || record.terms.is_disabled || has_expired)
        return error_code(err, ERR_BAD_ACCESS_KEY);
    struct slice name = arena_copy(arena, record.user);
    struct principal principal = {user_id_make(arena, name, record.traits.serial),
                                  .traits = record.traits,
                                  .has_expiring_key = record.terms.expires_ms != 0};
    *out = (struct key_holder){name, .principal = principal};
    return secret_open(vault, record.secret, arena, &out->secret, err) &&
           identity_load(snapshot, access_key, &record, arena, &out->principal, err);
}

bool user_find_id(struct snapshot *snapshot, struct slice name, struct arena *arena,
                  struct slice *id, struct error *err) {
    struct row row;
    struct user_record record = {0};
    if (!row_get(snapshot, user_record_key(arena, name), arena, &row, err) ||
        (row.value.ptr && !user_record_decode(row.value, &record, err)))
        return false;
    bool exists = row.value.ptr || slice_is(name, ROOT_USER);
    *id = exists ? user_id_make(arena, name, record.traits.serial) : NO_SLICE;
    return true;
}

bool user_find_email(struct snapshot *snapshot, struct slice email, struct arena *arena,
                     struct slice *id, struct error *err) {
    struct row row;
    struct slice name;
    *id = NO_SLICE;
    if (!row_get(snapshot, email_record_key(arena, email), arena, &row, err))
        return false;
    return !row.value.ptr || (email_record_decode(row.value, &name, err) &&
                              user_find_id(snapshot, name, arena, id, err));
}

bool user_find_grant(struct snapshot *snapshot, const struct bucket *bucket, struct slice user_id,
                     enum grant_level *out, struct error *err) {
    AUTO_ARENA arena = {0};
    struct row row;
    return row_get(snapshot, grant_key(&arena, bucket, user_id), &arena, &row, err) &&
           grant_decode(row.value, out, err);
}
