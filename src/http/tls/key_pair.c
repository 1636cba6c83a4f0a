#include "src/http/tls/key_pair.h"

#include <gnutls/x509.h>

#include "src/base/clock.h"
#include "src/base/log.h"

enum {
    CHAIN_LENGTH_MAX = 16
};

struct key_pair {
    gnutls_certificate_credentials_t credentials;
    uint64_t expiry_ms;
};

/* The parsed chain and key, which GnuTLS copies into the credentials. */
struct parts {
    gnutls_x509_crt_t chain[CHAIN_LENGTH_MAX];
    unsigned chain_length;
    gnutls_x509_privkey_t key;
};

static void parts_release(struct parts *parts) {
    for (unsigned i = 0; i < parts->chain_length; i++)
        gnutls_x509_crt_deinit(parts->chain[i]);
    if (parts->key)
        gnutls_x509_privkey_deinit(parts->key);
}

static gnutls_datum_t datum_of(struct slice text) {
    return (gnutls_datum_t){(unsigned char *)text.ptr, (unsigned)text.len};
}

static bool parse_chain(struct pem_file file, struct parts *parts, struct error *err) {
    gnutls_datum_t text = datum_of(file.text);
    unsigned room = CHAIN_LENGTH_MAX;
    int result = gnutls_x509_crt_list_import(parts->chain, &room, &text, GNUTLS_X509_FMT_PEM,
                                             GNUTLS_X509_CRT_LIST_IMPORT_FAIL_IF_EXCEED);
    if (result == GNUTLS_E_SHORT_MEMORY_BUFFER)
        return error_set(err, ERR_INVALID_ARGUMENT, "%s holds more than %d certificates", file.path,
                         CHAIN_LENGTH_MAX);
    if (result <= 0)
        return error_set(err, ERR_INVALID_ARGUMENT, "%s is not a PEM certificate chain: %s",
                         file.path, gnutls_strerror(result));
    parts->chain_length = (unsigned)result;
    return true;
}

static bool parse_key(struct pem_file file, struct parts *parts, struct error *err) {
    gnutls_datum_t text = datum_of(file.text);
    int result = gnutls_x509_privkey_init(&parts->key);
    if (result == 0)
        result = gnutls_x509_privkey_import2(parts->key, &text, GNUTLS_X509_FMT_PEM, NULL, 0);
    if (result == 0)
        return true;
    if (g_strstr_len(file.text.ptr, (gssize)file.text.len, "ENCRYPTED"))
        return error_set(err, ERR_INVALID_ARGUMENT,
                         "%s has a passphrase: 'openssl pkey' writes the key without it",
                         file.path);
    return error_set(err, ERR_INVALID_ARGUMENT, "%s is not a PEM private key: %s", file.path,
                     gnutls_strerror(result));
}

bool key_pair_parse(struct pem_file chain, struct pem_file key, struct key_pair **out,
                    struct error *err) {
    AUTO(parts_release) struct parts parts = {0};
    if (!parse_chain(chain, &parts, err) || !parse_key(key, &parts, err))
        return false;
    struct key_pair *pair = g_atomic_rc_box_new0(struct key_pair);
    time_t expiry = gnutls_x509_crt_get_expiration_time(parts.chain[0]);
    pair->expiry_ms = (uint64_t)MAX(expiry, 0) * SECOND_MS;
    int result = gnutls_certificate_allocate_credentials(&pair->credentials);
    if (result == 0)
        result = gnutls_certificate_set_x509_key(pair->credentials, parts.chain,
                                                 (int)parts.chain_length, parts.key);
    if (result >= 0) {
        *out = pair;
        return true;
    }
    key_pair_unref(pair);
    if (result == GNUTLS_E_CERTIFICATE_KEY_MISMATCH)
        return error_set(err, ERR_INVALID_ARGUMENT,
                         "%s is not the key of the first certificate in %s", key.path, chain.path);
    return error_set(err, ERR_INVALID_ARGUMENT, "cannot use %s with %s: %s", chain.path, key.path,
                     gnutls_strerror(result));
}

struct key_pair *key_pair_ref(struct key_pair *pair) {
    return g_atomic_rc_box_acquire(pair);
}

static void free_credentials(void *data) {
    struct key_pair *pair = data;
    if (pair->credentials)
        gnutls_certificate_free_credentials(pair->credentials);
}

void key_pair_unref(struct key_pair *pair) {
    if (pair)
        g_atomic_rc_box_release_full(pair, free_credentials);
}

uint64_t key_pair_expiry_ms(const struct key_pair *pair) {
    return pair->expiry_ms;
}

void key_pair_present(const struct key_pair *pair, void *session) {
    int result = gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, pair->credentials);
    if (result != 0)
        log_error("cannot give a connection its certificate: %s", gnutls_strerror(result));
}
