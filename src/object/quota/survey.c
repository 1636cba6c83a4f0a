#include "src/object/quota/survey.h"

static bool add_users(struct snapshot *snapshot, struct quota_survey *survey, struct error *err) {
    struct slice prefix = quota_user_key(&survey->arena, QUOTA_LIMIT, SLICE(""));
    g_autoptr(scan_t) scan = scan_open(snapshot, prefix, key_prefix_end(&survey->arena, prefix));
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct surveyed_user user = {.id = arena_copy(&survey->arena, slice_skip(key, prefix.len))};
        if (!quota_of_user(snapshot, user.id, &user.quota, err))
            return false;
        if (user.quota.limit_bytes)
            g_array_append_val(survey->users, user);
    }
    return scan_status(scan, err);
}

static int compare_users(const void *a, const void *b) {
    return slice_compare(((const struct surveyed_user *)a)->id,
                         ((const struct surveyed_user *)b)->id);
}

struct surveyed_user *quota_survey_find_user(const struct quota_survey *survey, struct slice id) {
    guint index;
    return g_array_binary_search(survey->users, &(struct surveyed_user){.id = id}, compare_users,
                                 &index)
               ? &g_array_index(survey->users, struct surveyed_user, index)
               : NULL;
}

/* The usage rows sort as the buckets do, so their scan keeps step with the listing. */
struct walk {
    struct quota_survey *survey;
    struct scan *usage_scan;
    bool has_row;
    struct slice key;
    struct row row;
    struct error *err;
    bool is_whole;
};

static struct slice advance_to(struct walk *walk, struct slice bucket_scope) {
    for (; walk->has_row; walk->has_row = row_next(walk->usage_scan, &walk->key, &walk->row)) {
        int order = slice_compare(key_scope(FAMILY_USAGE, walk->key), bucket_scope);
        if (order >= 0)
            return order == 0 ? walk->row.value : NO_SLICE;
    }
    return NO_SLICE;
}

static bool add_bucket(const struct bucket *bucket, void *context) {
    struct walk *walk = context;
    struct quota_survey *survey = walk->survey;
    struct surveyed_bucket found = {.name = arena_copy(&survey->arena, bucket->name),
                                    .owner = arena_copy(&survey->arena, bucket->record.owner)};
    walk->is_whole = counters_decode(advance_to(walk, bucket->scope), &found.usage, walk->err);
    found.quota =
        (struct quota){bucket->record.quota_bytes, (uint64_t)quota_counted_bytes(&found.usage)};
    g_array_append_val(survey->buckets, found);
    struct surveyed_user *owner = quota_survey_find_user(survey, found.owner);
    if (owner)
        owner->buckets++;
    return walk->is_whole;
}

bool quota_survey_take(struct snapshot *snapshot, struct quota_survey *out, struct error *err) {
    *out = (struct quota_survey){
        .buckets = g_array_new(FALSE, FALSE, sizeof(struct surveyed_bucket)),
        .users = g_array_new(FALSE, FALSE, sizeof(struct surveyed_user)),
    };
    g_autoptr(scan_t) scan = rows_scan(snapshot, &out->arena, FAMILY_USAGE, NO_SLICE);
    struct walk walk = {out, scan, .err = err, .is_whole = true};
    walk.has_row = row_next(scan, &walk.key, &walk.row);
    return add_users(snapshot, out, err) && bucket_list(snapshot, add_bucket, &walk, err) &&
           walk.is_whole && scan_status(scan, err);
}

void quota_survey_release(struct quota_survey *survey) {
    g_clear_pointer(&survey->buckets, g_array_unref);
    g_clear_pointer(&survey->users, g_array_unref);
    arena_release(&survey->arena);
}
