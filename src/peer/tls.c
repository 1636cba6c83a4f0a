#include "src/peer/tls.h"

#include <errno.h>
#include <openssl/err.h>

#include "src/base/codec.h"
#include "src/base/hash/checksum.h"
#include "src/base/log.h"
#include "src/base/slice.h"

#define KEY_NAME SLICE("talus cluster")

enum {
    KEY_BYTES = 32,
    /* Anyone who records a handshake can test guesses at the secret, so each guess is made slow. */
    KEY_ROUNDS = 100000,
    /* The length of the list, the kind of its one name, and that name's length. */
    NAME_LIST_HEADER_BYTES = 5,
};

struct shared_key {
    uint8_t bytes[KEY_BYTES];
    uint64_t id;
    /* A dialer sends this as the server's name, to say which key it offers. The key's own name
     * cannot say so, since older releases accept only one. They ignore the server's name. */
    char hint[sizeof "talus-01234567"];
};

struct tls {
    SSL_CTX *context;
    size_t key_count;
    struct shared_key keys[2]; /* The current one, and the old one. */
};

static SSL_SESSION *session_with_key(SSL *ssl, const struct shared_key *key) {
    static const uint8_t aes_128_gcm_sha256[] = {0x13, 0x01};
    SSL_SESSION *session = SSL_SESSION_new();
    if (!session || !SSL_SESSION_set1_master_key(session, key->bytes, sizeof key->bytes) ||
        !SSL_SESSION_set_cipher(session, SSL_CIPHER_find(ssl, aes_128_gcm_sha256)) ||
        !SSL_SESSION_set_protocol_version(session, TLS1_3_VERSION))
        log_fatal("cannot make a TLS session");
    return session;
}

static int offer_key(SSL *ssl, const EVP_MD *digest G_GNUC_UNUSED, const uint8_t **name,
                     size_t *name_len, SSL_SESSION **session) {
    *name = (const uint8_t *)KEY_NAME.ptr;
    *name_len = KEY_NAME.len;
    *session = session_with_key(ssl, SSL_get_app_data(ssl));
    return 1;
}

/* OpenSSL asks for the key before it has parsed the server's name, so that is read from the raw
 * hello. A dialer that sends no hint has one secret and cannot rotate it, so that is the old one.
 */
static int choose_key(SSL *ssl, int *alert G_GNUC_UNUSED, void *context) {
    struct tls *tls = context;
    const uint8_t *names;
    size_t len;
    bool is_current =
        SSL_client_hello_get0_ext(ssl, TLSEXT_TYPE_server_name, &names, &len) &&
        slice_is(slice_skip(slice_at(names, len), NAME_LIST_HEADER_BYTES), tls->keys[0].hint);
    return SSL_set_app_data(ssl, &tls->keys[is_current ? 0 : tls->key_count - 1])
               ? SSL_CLIENT_HELLO_SUCCESS
               : SSL_CLIENT_HELLO_ERROR;
}

static int find_key(SSL *ssl, const uint8_t *name, size_t name_len, SSL_SESSION **session) {
    *session = slice_equal(slice_at(name, name_len), KEY_NAME)
                   ? session_with_key(ssl, SSL_get_app_data(ssl))
                   : NULL;
    return 1;
}

static void add_key(struct tls *tls, const char *secret) {
    g_assert(tls->key_count < G_N_ELEMENTS(tls->keys));
    struct shared_key *key = &tls->keys[tls->key_count++];
    if (!PKCS5_PBKDF2_HMAC(secret, -1, (const uint8_t *)KEY_NAME.ptr, (int)KEY_NAME.len, KEY_ROUNDS,
                           EVP_sha256(), sizeof key->bytes, key->bytes))
        log_fatal("cannot set TLS up");
    struct sha256 hash = sha256_of(slice_at(key->bytes, sizeof key->bytes));
    key->id = MAX(2, cursor_fixed(&(struct cursor){.rest = sha256_slice(&hash)}, 4));
    g_snprintf(key->hint, sizeof key->hint, "talus-%08" PRIx64, key->id);
}

struct tls *tls_new(const char *secret) {
    struct tls *tls = g_new0(struct tls, 1);
    SSL_CTX *context = SSL_CTX_new(TLS_method());
    if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) ||
        !SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256"))
        log_fatal("cannot set TLS up");
    add_key(tls, secret);
    SSL_CTX_set_client_hello_cb(context, choose_key, tls);
    SSL_CTX_set_psk_use_session_callback(context, offer_key);
    SSL_CTX_set_psk_find_session_callback(context, find_key);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_read_ahead(context, 1);
    tls->context = context;
    return tls;
}

void tls_add_old_secret(struct tls *tls, const char *secret) {
    add_key(tls, secret);
}

size_t tls_secret_count(const struct tls *tls) {
    return tls->key_count;
}

uint64_t tls_secret_id(const struct tls *tls, size_t position) {
    return tls->keys[position].id;
}

void tls_free(struct tls *tls) {
    if (!tls)
        return;
    SSL_CTX_free(tls->context);
    OPENSSL_cleanse(tls->keys, sizeof tls->keys);
    g_free(tls);
}

static SSL *new_session(struct tls *tls, int fd) {
    SSL *ssl = SSL_new(tls->context);
    if (!ssl || !SSL_set_fd(ssl, fd))
        log_fatal("out of memory");
    return ssl;
}

SSL *tls_dial(struct tls *tls, int fd, size_t position) {
    SSL *ssl = new_session(tls, fd);
    struct shared_key *key = &tls->keys[position];
    if (!SSL_set_app_data(ssl, key) || !SSL_set_tlsext_host_name(ssl, key->hint))
        log_fatal("out of memory");
    /* No authority is trusted, so a server that answers with a certificate is refused. */
    SSL_set_verify(ssl, SSL_VERIFY_PEER, NULL);
    SSL_set_connect_state(ssl);
    return ssl;
}

SSL *tls_accept(struct tls *tls, int fd) {
    SSL *ssl = new_session(tls, fd);
    SSL_set_accept_state(ssl);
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
