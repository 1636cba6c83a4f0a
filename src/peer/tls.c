#include "src/peer/tls.h"

#include <errno.h>
#include <openssl/err.h>

#include "src/base/log.h"
#include "src/base/slice.h"

#define KEY_NAME SLICE("talus cluster")

enum {
    KEY_BYTES = 32,
    /* Anyone who records a handshake can test guesses at the secret, so each guess is made slow. */
    KEY_ROUNDS = 100000,
};

struct tls {
    SSL_CTX *context;
    uint8_t key[KEY_BYTES];
};

static SSL_SESSION *session_with_key(SSL *ssl) {
    static const uint8_t aes_128_gcm_sha256[] = {0x13, 0x01};
    const struct tls *tls = SSL_CTX_get_app_data(SSL_get_SSL_CTX(ssl));
    SSL_SESSION *session = SSL_SESSION_new();
    if (!session || !SSL_SESSION_set1_master_key(session, tls->key, sizeof tls->key) ||
        !SSL_SESSION_set_cipher(session, SSL_CIPHER_find(ssl, aes_128_gcm_sha256)) ||
        !SSL_SESSION_set_protocol_version(session, TLS1_3_VERSION))
        log_fatal("cannot make a TLS session");
    return session;
}

static int offer_key(SSL *ssl, const EVP_MD *digest G_GNUC_UNUSED, const uint8_t **name,
                     size_t *name_len, SSL_SESSION **session) {
    *name = (const uint8_t *)KEY_NAME.ptr;
    *name_len = KEY_NAME.len;
    *session = session_with_key(ssl);
    return 1;
}

static int find_key(SSL *ssl, const uint8_t *name, size_t name_len, SSL_SESSION **session) {
    *session = slice_equal(slice_at(name, name_len), KEY_NAME) ? session_with_key(ssl) : NULL;
    return 1;
}

struct tls *tls_new(const char *secret) {
    struct tls *tls = g_new0(struct tls, 1);
    SSL_CTX *context = SSL_CTX_new(TLS_method());
    if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) ||
        !SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256") ||
        !PKCS5_PBKDF2_HMAC(secret, -1, (const uint8_t *)KEY_NAME.ptr, (int)KEY_NAME.len, KEY_ROUNDS,
                           EVP_sha256(), sizeof tls->key, tls->key))
        log_fatal("cannot set TLS up");
    SSL_CTX_set_app_data(context, tls);
    SSL_CTX_set_psk_use_session_callback(context, offer_key);
    SSL_CTX_set_psk_find_session_callback(context, find_key);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_read_ahead(context, 1);
    tls->context = context;
    return tls;
}

void tls_free(struct tls *tls) {
    if (!tls)
        return;
    SSL_CTX_free(tls->context);
    OPENSSL_cleanse(tls->key, sizeof tls->key);
    g_free(tls);
}

SSL *tls_session(struct tls *tls, int fd, bool is_dialer) {
    SSL *ssl = SSL_new(tls->context);
    if (!ssl || !SSL_set_fd(ssl, fd))
        log_fatal("out of memory");
    if (is_dialer) {
        /* No authority is trusted, so a server that answers with a certificate is refused. */
        SSL_set_verify(ssl, SSL_VERIFY_PEER, NULL);
        SSL_set_connect_state(ssl);
    } else {
        SSL_set_accept_state(ssl);
    }
    return ssl;
}

void tls_explain(struct error *err) {
    int number = errno;
    unsigned long failure = ERR_peek_error();
    int reason = ERR_GET_REASON(failure);
    ERR_clear_error();
    /* OpenSSL changed the alert for a wrong key between releases. */
    if (reason == SSL_R_BINDER_DOES_NOT_VERIFY || reason == SSL_R_TLSV1_ALERT_DECRYPT_ERROR ||
        reason == SSL_R_SSLV3_ALERT_ILLEGAL_PARAMETER)
        error_fill(err, ERR_ACCESS_DENIED, false, "it has another TALUS_CLUSTER_SECRET");
    else if (failure && reason != SSL_R_UNEXPECTED_EOF_WHILE_READING)
        error_fill(err, ERR_NO_QUORUM, false, "it does not talk like a Talus peer: %s",
                   ERR_reason_error_string(failure));
    else
        error_fill(err, ERR_NO_QUORUM, false, "the connection ended%s%s", number ? ": " : "",
                   number ? g_strerror(number) : "");
}
