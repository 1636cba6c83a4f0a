#include "src/iam/oidc/key_set.h"

#include <jose/jose.h>
#include <jose/openssl.h>
#include <openssl/err.h>
#include <openssl/rsa.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)

static void ignore_error(void *context G_GNUC_UNUSED, const char *file G_GNUC_UNUSED,
                         int line G_GNUC_UNUSED, uint64_t code G_GNUC_UNUSED,
                         const char *format G_GNUC_UNUSED, va_list arguments G_GNUC_UNUSED) {
}

/* By default libjose prints its errors, which would break the log's format. */
static jose_cfg_t *new_quiet_config(void) {
    jose_cfg_t *config = jose_cfg();
    jose_cfg_set_err_func(config, ignore_error, NULL);
    return config;
}

static const char *text_at(const json_t *key, const char *name) {
    return json_string_value(json_object_get(key, name));
}

static bool has_text(const json_t *key, const char *name, const char *wanted) {
    return g_strcmp0(text_at(key, name), wanted) == 0;
}

/* Certificates and other members that verifying does not need would only fill the cache. */
static json_t *copy_public_key(const json_t *key) {
    static const char *const members[] = {"kty", "kid", "alg", "n", "e", "crv", "x", "y"};
    json_t *copy = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        if (json_object_get(key, members[i]))
            json_object_set(copy, members[i], json_object_get(key, members[i]));
    return copy;
}

/* Anybody can sign with a key whose private part "d" is published. */
static bool is_for_verifying(jose_cfg_t *config, const json_t *key) {
    return (has_text(key, "kty", "RSA") || has_text(key, "kty", "EC")) &&
           !json_object_get(key, "d") &&
           (!json_object_get(key, "use") || has_text(key, "use", "sig")) &&
           jose_jwk_prm(config, key, false, "verify");
}

static bool is_strong(jose_cfg_t *config, const json_t *key) {
    g_autoptr(EVP_PKEY) loaded = jose_openssl_jwk_to_EVP_PKEY(config, key);
    if (!loaded || has_text(key, "kty", "EC"))
        return loaded != NULL;
    const BIGNUM *exponent = RSA_get0_e(EVP_PKEY_get0_RSA(loaded));
    return EVP_PKEY_get_bits(loaded) >= KEY_SET_RSA_BITS_MIN &&
           EVP_PKEY_get_bits(loaded) <= KEY_SET_RSA_BITS_MAX && BN_is_odd(exponent) &&
           !BN_is_one(exponent);
}

bool key_set_read(const json_t *document, json_t **out, struct error *err) {
    const json_t *keys = json_object_get(document, "keys");
    if (!json_is_array(keys) || json_array_size(keys) > KEY_SET_KEYS_MAX)
        return error_explain(err, ERR_PROVIDER_FAILS,
                             "The provider's key set is not a list of at most %d keys.",
                             KEY_SET_KEYS_MAX);
    jose_cfg_auto_t *config = new_quiet_config();
    *out = json_array();
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const json_t *key = json_array_get(keys, i);
        json_auto_t *copy = copy_public_key(key);
        if (is_for_verifying(config, key) && is_strong(config, copy))
            json_array_append(*out, copy);
    }
    ERR_clear_error();
    return true;
}

/* libjose compares neither the curve nor, in every case, the key's algorithm with the token's. */
static bool suits(const json_t *key, const struct jwt_algorithm *algorithm) {
    return has_text(key, "kty", algorithm->key_type) &&
           (!algorithm->curve || has_text(key, "crv", algorithm->curve)) &&
           (!json_object_get(key, "alg") || has_text(key, "alg", algorithm->name));
}

bool key_set_verify(const json_t *keys, const struct jwt *jwt, struct error *err) {
    jose_cfg_auto_t *config = new_quiet_config();
    bool is_known = false;
    bool is_suited = false;
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const json_t *key = json_array_get(keys, i);
        if (jwt->key_id && !has_text(key, "kid", jwt->key_id))
            continue;
        is_known = true;
        if (!suits(key, jwt->algorithm))
            continue;
        is_suited = true;
        if (jose_jws_ver(config, jwt->jws, jwt->jws, key, true))
            return true;
        /* An error left in OpenSSL's queue would fail this thread's next call to a peer. */
        ERR_clear_error();
    }
    if (!is_known)
        return error_explain(err, ERR_BAD_WEB_TOKEN,
                             "The provider has no signing key with the token's key id. An RSA key "
                             "needs %d to %d bits.",
                             KEY_SET_RSA_BITS_MIN, KEY_SET_RSA_BITS_MAX);
    if (!is_suited)
        return error_explain(err, ERR_BAD_WEB_TOKEN,
                             "The provider's key is not for the token's algorithm.");
    return error_explain(err, ERR_BAD_WEB_TOKEN, "The token's signature is wrong.");
}
