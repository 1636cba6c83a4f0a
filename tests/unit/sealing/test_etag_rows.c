/* The pass that seals the digests of format level 1. */
#include "src/object/crypto/vault.h"
#include "src/sealing/etag_rows.h"
#include "tests/unit/support/client.h"

/* cipher_create leaves the masking off, as a write at format level 1 has it. */
static void write_as_at_format_1(void) {
    node.objects.vault = vault_new(node.cluster, noise(1, CIPHER_KEY_BYTES), NO_SLICE);
    arena_on_release(&scratch, (GDestroyNotify)vault_free, node.objects.vault);
    client_keys = (struct keyring){.vault = node.objects.vault};
    assert_ok(cipher_create(&client_keys, ENCRYPTION_MASTER, &client_cipher, &problem));
}

static void seal_all(void) {
    for (bool has_more = true; has_more;) {
        g_autoptr(snapshot_t) snapshot = cluster_peek(node.cluster);
        assert_ok(etag_rows_seal_page(&node.objects, snapshot, &has_more, &problem));
    }
}

static bool is_sealed(const char *key) {
    AUTO_DOWNLOAD download = {0};
    assert_ok(open_download(key, &download));
    return download.head.manifest.fingerprint.md5.kind == CHECKSUM_SEALED_MD5;
}

NODE_TEST(a_write_that_ends_after_the_pass_is_sealed_too) {
    write_as_at_format_1();
    seal_all();
    put("late", noise(2, 100));
    ck_assert(!is_sealed("late"));
    seal_all();
    ck_assert(is_sealed("late"));
    assert_object("late", noise(2, 100));
}

NODE_TEST(more_objects_than_a_page_holds_are_sealed) {
    enum {
        OBJECTS = 130
    };
    write_as_at_format_1();
    for (int i = 0; i < OBJECTS; i++)
        put(arena_printf(&scratch, "%d", i), noise(i, 10));
    seal_all();
    for (int i = 0; i < OBJECTS; i++)
        ck_assert(is_sealed(arena_printf(&scratch, "%d", i)));
}
