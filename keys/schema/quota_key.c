#include "keys/schema/quota_key.h"

struct slice quota_user_key(struct arena *arena, enum quota_row row, struct slice user_id) {
    uint8_t kind = row;
    struct slice base = key_of(arena, FAMILY_QUOTA, scope_name(arena, SLICE("")));
    return arena_join(arena, arena_join(arena, base, slice_at(&kind, 1)), user_id);
}

struct slice quota_share_key(struct arena *arena, struct slice bucket_scope, struct slice user_id) {
    return arena_join(arena, key_of(arena, FAMILY_QUOTA, bucket_scope), user_id);
}

enum quota_row quota_key_parse(struct arena *arena, struct slice key, struct slice *user_id) {
    for (enum quota_row row = QUOTA_LIMIT; row <= QUOTA_TOTAL; row++) {
        struct slice prefix = quota_user_key(arena, row, SLICE(""));
        if (slice_starts_with(key, prefix)) {
            *user_id = slice_skip(key, prefix.len);
            return user_id->len ? row : QUOTA_INVALID;
        }
    }
    struct slice scope = key_scope(FAMILY_QUOTA, key);
    *user_id = scope_rest(arena, scope, SCOPE_BUCKET);
    struct scope bucket = scope_parse(arena, slice_head(scope, scope.len - user_id->len));
    return bucket.depth == SCOPE_BUCKET && user_id->len ? QUOTA_SHARE : QUOTA_INVALID;
}
