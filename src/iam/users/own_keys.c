#include "src/iam/users/own_keys.h"

#include "src/iam/users/added_keys.h"

bool own_key_find_origin(struct snapshot *snapshot, struct slice user, struct slice access_key,
                         enum key_origin *out, struct error *err) {
    AUTO_ARENA arena = {0};
    struct row row;
    *out = KEY_GIVEN;
    return row_get(snapshot, added_key_key(&arena, user, access_key), &arena, &row, err) &&
           (!row.value.ptr || added_key_record_decode(row.value, out, err));
}

void own_key_set_origin(struct decision *decision, struct slice user, struct slice access_key,
                        enum key_origin origin) {
    txn_set(decision->txn, added_key_key(decision->arena, user, access_key),
            added_key_record_encode(decision->arena, origin));
}

bool own_keys_follow(struct decision *decision, struct user *user, enum pair_change change,
                     struct error *err) {
    GArray *access_keys;
    if (!user_list_keys(decision->snapshot, user, decision->arena, &access_keys, err))
        return false;
    for (size_t i = 0; i < access_keys->len; i++) {
        struct slice access_key = g_array_index(access_keys, struct slice, i);
        enum key_origin origin;
        if (!own_key_find_origin(decision->snapshot, user->name, access_key, &origin, err))
            return false;
        if (origin == KEY_OWN_EARLIER || (origin == KEY_OWN && change == BOTH_PAIRS_END))
            key_withdraw(decision, user, access_key);
        else if (origin == KEY_OWN && change == MAIN_PAIR_BECOMES_OLD)
            own_key_set_origin(decision, user->name, access_key, KEY_OWN_EARLIER);
    }
    return true;
}
