#include "src/iam/oidc/thumbprint.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "keys/schema/name_list.h"
#include "src/base/text.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509_STORE, X509_STORE_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509_STORE_CTX, X509_STORE_CTX_free)

static bool is_listed(const X509 *certificate, struct slice thumbprints) {
    unsigned char digest[SHA_DIGEST_LENGTH];
    char hex[2 * SHA_DIGEST_LENGTH + 1];
    if (!X509_digest(certificate, EVP_sha1(), digest, NULL))
        return false;
    hex_write(digest, sizeof digest, hex);
    for (struct slice thumbprint; name_list_next(&thumbprints, &thumbprint);)
        if (slice_is_any_case(thumbprint, hex))
            return true;
    return false;
}

/* Verifies the server's chain again, with the listed certificates as the only anchors. */
static bool leads_to_listed(X509_STORE_CTX *first, struct slice thumbprints) {
    STACK_OF(X509) *sent = X509_STORE_CTX_get0_untrusted(first);
    g_autoptr(X509_STORE) anchors = X509_STORE_new();
    g_autoptr(X509_STORE_CTX) second = X509_STORE_CTX_new();
    for (int i = 0; i < sk_X509_num(sent); i++)
        if (is_listed(sk_X509_value(sent, i), thumbprints))
            X509_STORE_add_cert(anchors, sk_X509_value(sent, i));
    if (!X509_STORE_CTX_init(second, anchors, X509_STORE_CTX_get0_cert(first), sent) ||
        !X509_VERIFY_PARAM_set1(X509_STORE_CTX_get0_param(second),
                                X509_STORE_CTX_get0_param(first)))
        return false;
    X509_STORE_CTX_set_flags(second, X509_V_FLAG_PARTIAL_CHAIN);
    return X509_verify_cert(second) == 1;
}

static int verify_chain(X509_STORE_CTX *verification, void *thumbprints) {
    if (X509_verify_cert(verification) == 1)
        return 1;
    if (!leads_to_listed(verification, *(const struct slice *)thumbprints))
        return 0;
    ERR_clear_error();
    X509_STORE_CTX_set_error(verification, X509_V_OK);
    return 1;
}

static CURLcode on_tls_context(CURL *curl G_GNUC_UNUSED, void *context, void *thumbprints) {
    SSL_CTX_set_cert_verify_callback(context, verify_chain, thumbprints);
    return CURLE_OK;
}

void thumbprints_trust(CURL *curl, const struct slice *thumbprints) {
    curl_easy_setopt(curl, CURLOPT_SSL_CTX_FUNCTION, on_tls_context);
    curl_easy_setopt(curl, CURLOPT_SSL_CTX_DATA, thumbprints);
}
