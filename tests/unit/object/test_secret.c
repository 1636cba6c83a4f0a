/* Sealed secrets. The answer was computed apart from Talus, from RFC 5869 and AES-GCM. Stored data
 * depends on it, so it never changes. */
#include "src/object/crypto/key_holders.h"
#include "src/object/crypto/secret.h"
#include "tests/unit/support/node.h"

#define KEY_HEX "000102030405060708090a0b0c0d0e0f 101112131415161718191a1b1c1d1e1f"
#define PLAIN SLICE("a secret key")
#define SEALED_HEX \
    "00 7365616c6564 01 00 a0a1a2a3a4a5a6a7a8a9aaab " \
    "d08fba4226becb5da9d08590 00529a8c5e3e3e21875ae46a932df53a"

static struct vault *give_key(struct slice key) {
    struct vault *vault = vault_new(node.cluster, key, NO_SLICE);
    arena_on_release(&scratch, (GDestroyNotify)vault_free, vault);
    key_holders_announce(node.peers, vault);
    return vault;
}

struct sealing {
    struct vault *vault;
    struct slice secret;
    struct slice stored;
};

static bool decide_seal(struct decision *decision, void *context, struct error *err) {
    struct sealing *sealing = context;
    struct slice stored;
    if (!secret_seal(sealing->vault, decision, sealing->secret, &stored, err))
        return false;
    sealing->stored = arena_copy(&scratch, stored);
    return true;
}

static struct slice seal(struct vault *vault) {
    struct sealing sealing = {vault, .secret = PLAIN};
    assert_ok(cluster_transact(node.cluster, decide_seal, &sealing, &problem));
    return sealing.stored;
}

NODE_TEST(a_stored_secret_opens_with_its_key_alone) {
    struct vault *vault = give_key(from_hex(KEY_HEX));
    ck_assert_uint_eq(vault_given(vault)->id, 0x6c86c6aac5fb24bc);
    ck_assert_uint_eq(seal(vault).len, from_hex(SEALED_HEX).len);
    ck_assert(secret_equals(vault, from_hex(SEALED_HEX), PLAIN));
    struct slice opened;
    assert_fails(secret_open(NULL, from_hex(SEALED_HEX), &scratch, &opened, &problem),
                 ERR_INTERNAL);
    assert_fails(secret_open(give_key(noise(2, CIPHER_KEY_BYTES)), from_hex(SEALED_HEX), &scratch,
                             &opened, &problem),
                 ERR_INTERNAL);
}

NODE_TEST(a_changed_or_shortened_secret_never_opens_to_the_same) {
    struct vault *vault = give_key(from_hex(KEY_HEX));
    struct slice sealed = seal(vault);
    ck_assert(secret_equals(vault, sealed, PLAIN) && !slice_equal(sealed, seal(vault)));
    for (size_t i = 0; i < sealed.len; i++) {
        struct slice changed = arena_copy(&scratch, sealed);
        ((char *)changed.ptr)[i] ^= 1;
        ck_assert(!secret_equals(vault, changed, PLAIN));
        ck_assert(!secret_equals(vault, slice_head(sealed, i), PLAIN));
    }
}

NODE_TEST(a_plain_secret_may_not_look_sealed) {
    struct sealing sealing = {.secret = from_hex(SEALED_HEX)};
    assert_fails(cluster_transact(node.cluster, decide_seal, &sealing, &problem),
                 ERR_INVALID_ARGUMENT);
}

NODE_TEST(a_node_without_the_key_stores_a_secret_plain) {
    assert_same_bytes(seal(NULL), PLAIN);
    ck_assert(!slice_equal(seal(give_key(from_hex(KEY_HEX))), PLAIN));
    assert_same_bytes(seal(give_key(noise(2, CIPHER_KEY_BYTES))), PLAIN);
}
