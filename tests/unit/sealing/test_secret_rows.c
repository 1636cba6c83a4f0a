/* The pass that seals the secrets of rows. */
#include "src/iam/users/user_rows.h"
#include "src/object/crypto/key_holders.h"
#include "src/sealing/secret_rows.h"
#include "tests/unit/support/node.h"

static void force_key(const char *access_key, struct slice secret) {
    struct key_record record = {SLICE("ann"), .secret = secret};
    force_row(key_record_key(&scratch, slice_of(access_key)), key_record_encode(&scratch, &record));
}

static bool decide_begin(struct decision *decision, void *vault, struct error *err) {
    struct key_history history;
    return key_history_read(decision, &history, err) &&
           key_holders_begin_sealing(vault, decision, &history, err);
}

NODE_TEST(damaged_rows_are_counted_and_hold_up_no_other) {
    struct vault *vault = vault_new(node.cluster, noise(1, CIPHER_KEY_BYTES), NO_SLICE);
    arena_on_release(&scratch, (GDestroyNotify)vault_free, vault);
    node.objects.vault = vault;
    key_holders_announce(node.peers, vault);
    assert_ok(cluster_transact(node.cluster, decide_begin, vault, &problem));
    force_row(key_record_key(&scratch, SLICE("A")), SLICE("\x7f"));
    force_key("B", arena_join(&scratch, SLICE("\0sealed\1\0"), noise(2, 40)));
    force_key("C", SLICE("a secret key"));

    struct secret_census census;
    for (bool has_more = true; has_more;) {
        g_autoptr(snapshot_t) snapshot = cluster_peek(node.cluster);
        assert_ok(secret_rows_count(vault, snapshot, &census, &problem));
        assert_ok(secret_rows_seal_page(&node.objects, snapshot, &has_more, &problem));
    }
    ck_assert_uint_eq(census.unreadable, 2);
    ck_assert_uint_eq(census.sealed, 1);
    ck_assert_uint_eq(census.plain, 0);
}
