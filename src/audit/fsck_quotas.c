/* This part of fsck checks that each user's total is the sum of its shares, and that the shares of
 * a user with a quota match its buckets' usage. fsck_rows.c reports the rows that are damaged. */
#include <inttypes.h>

#include "keys/schema/user_id.h"
#include "src/audit/fsck.h"
#include "src/object/quota.h"

struct audit {
    const struct fsck *fsck;
    struct arena arena;
    GTree *accounts; /* Of struct account, by the user's id. */
};

struct account {
    struct slice user_id;
    bool is_open; /* The user has a QUOTA_LIMIT row. */
    uint64_t limit_bytes;
    uint64_t total_bytes;
    uint64_t share_bytes;
};

static struct account *account_of(struct audit *audit, struct slice user_id) {
    struct account *account = g_tree_lookup(audit->accounts, &user_id);
    if (!account) {
        account = arena_new(&audit->arena, struct account, 1);
        account->user_id = arena_copy(&audit->arena, user_id);
        g_tree_insert(audit->accounts, &account->user_id, account);
    }
    return account;
}

static void add_row(struct audit *audit, struct slice key, uint64_t bytes) {
    AUTO_ARENA arena = {0};
    struct slice user_id;
    enum quota_row kind = quota_key_parse(&arena, key, &user_id);
    if (kind == QUOTA_INVALID)
        return;
    struct account *account = account_of(audit, user_id);
    if (kind == QUOTA_LIMIT) {
        account->is_open = true;
        account->limit_bytes = bytes;
    } else if (kind == QUOTA_TOTAL) {
        account->total_bytes = bytes;
    } else {
        account->share_bytes += bytes;
    }
}

/* The shares of a deleted user's last buckets may still wait for the releaser. */
static gboolean check_account(void *key G_GNUC_UNUSED, void *value, void *context) {
    const struct account *account = value;
    const struct audit *audit = context;
    uint64_t expected = account->is_open ? account->share_bytes : 0;
    if (account->total_bytes != expected)
        fsck_problem(audit->fsck, PROBLEM_USAGE,
                     "the quota of the user %.*s counts %" PRIu64
                     " bytes, but should count %" PRIu64,
                     SLICE_ARGS(user_id_name(account->user_id)), account->total_bytes, expected);
    return FALSE;
}

static bool check_share(const struct bucket *bucket, void *context) {
    const struct audit *audit = context;
    struct snapshot *snapshot = audit->fsck->snapshot;
    const struct account *account = g_tree_lookup(audit->accounts, &bucket->record.owner);
    struct counters usage;
    int64_t share;
    struct error ignored;
    if (account && account->limit_bytes && bucket_read_usage(snapshot, bucket, &usage, &ignored) &&
        quota_read_share(snapshot, bucket, &share, &ignored) &&
        (!bucket->record.has_share || share != quota_counted_bytes(&usage)))
        fsck_problem(audit->fsck, PROBLEM_USAGE,
                     "the bucket %.*s is not counted rightly in its owner's quota",
                     SLICE_ARGS(bucket->name));
    return true;
}

void fsck_check_quotas(struct fsck *fsck) {
    struct audit audit = {fsck, .accounts = g_tree_new(slice_compare_at)};
    g_autoptr(scan_t) scan = rows_scan(fsck->snapshot, &audit.arena, FAMILY_QUOTA, NO_SLICE);
    struct error err;
    struct row row;
    uint64_t bytes;
    for (struct slice key; row_next(scan, &key, &row);)
        if (number_decode(row.value, &bytes, &err))
            add_row(&audit, key, bytes);
    g_tree_foreach(audit.accounts, check_account, &audit);
    if (g_tree_nnodes(audit.accounts) &&
        (!scan_status(scan, &err) || !bucket_list(fsck->snapshot, check_share, &audit, &err)))
        fsck_problem(fsck, PROBLEM_USAGE, "not all quotas can be checked: %s", err.cause);
    g_tree_unref(audit.accounts);
    arena_release(&audit.arena);
}
