#include "src/iam/oidc/discovery.h"

#include "src/base/clock.h"
#include "src/base/version.h"
#include "src/iam/oidc/key_set.h"
#include "src/iam/oidc/provider_url.h"
#include "src/iam/oidc/thumbprint.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)

enum {
    HTTP_STATUS_OK = 200
};

static size_t on_bytes(char *bytes, size_t size, size_t count, void *context) {
    GString *body = context;
    if (body->len + size * count > DISCOVERY_DOCUMENT_BYTES_MAX)
        return CURL_WRITEFUNC_ERROR;
    slice_append(body, slice_at(bytes, size * count));
    return size * count;
}

static CURL *open_client(const struct issuer *issuer) {
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    /* Otherwise a name server that hangs would hold the caller beyond the timeout. */
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "Talus/" TALUS_VERSION);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_bytes);
    if (issuer->thumbprints.len)
        thumbprints_trust(curl, &issuer->thumbprints);
    return curl;
}

static bool explain_failure(CURLcode code, const char *what, struct error *err) {
    if (code == CURLE_WRITE_ERROR)
        return error_explain(err, ERR_PROVIDER_FAILS, "The provider's %s has over %d KiB.", what,
                             (int)(DISCOVERY_DOCUMENT_BYTES_MAX / KIB));
    if (code == CURLE_PEER_FAILED_VERIFICATION)
        return error_explain(err, ERR_PROVIDER_FAILS,
                             "The certificate of the provider's %s is for another host, out of "
                             "date, or trusted neither by the system nor by a thumbprint.",
                             what);
    return error_explain(err, ERR_PROVIDER_FAILS, "The provider's %s cannot be fetched: %s.", what,
                         curl_easy_strerror(code));
}

static bool fetch_json(CURL *curl, const char *url, const char *what, uint64_t deadline_ms,
                       json_t **out, struct error *err) {
    g_autoptr(GString) body = g_string_new(NULL);
    /* A timeout of 0 would mean none. */
    int64_t left_ms = (int64_t)(deadline_ms - clock_monotonic_ms());
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)MAX(left_ms, 1));
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, body);
    /* Through a proxy of the environment, a loopback URL would leave this host. */
    bool is_remote = provider_url_classify(slice_of(url)) == URL_HTTPS;
    curl_easy_setopt(curl, CURLOPT_PROXY, is_remote ? NULL : "");
    CURLcode code = curl_easy_perform(curl);
    if (code != CURLE_OK)
        return explain_failure(code, what, err);

    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    if (status != HTTP_STATUS_OK)
        return error_explain(err, ERR_PROVIDER_FAILS,
                             "The provider answers the request for its %s with the status %ld.",
                             what, status);
    *out = json_loadb(body->str, body->len, JSON_REJECT_DUPLICATES, NULL);
    if (!*out)
        return error_explain(err, ERR_PROVIDER_FAILS, "The provider's %s is not valid JSON.", what);
    return true;
}

static bool fetch_configuration(CURL *curl, const struct issuer *issuer, uint64_t deadline_ms,
                                json_t **out, struct error *err) {
    if (provider_url_classify(issuer->url) == URL_REFUSED)
        return error_explain(err, ERR_PROVIDER_FAILS, "The provider's URL is not valid.");
    struct slice base = provider_url_without_slash(issuer->url);
    g_autofree char *url =
        g_strdup_printf("%.*s/.well-known/openid-configuration", SLICE_ARGS(base));
    if (!fetch_json(curl, url, "configuration", deadline_ms, out, err))
        return false;
    const char *named = json_string_value(json_object_get(*out, "issuer"));
    return provider_url_equal(slice_of(named), issuer->url) ||
           error_explain(err, ERR_PROVIDER_FAILS,
                         "The provider's configuration names another issuer than its URL.");
}

static bool find_url(const json_t *configuration, const char *name, const struct issuer *issuer,
                     const char **out, struct error *err) {
    *out = json_string_value(json_object_get(configuration, name));
    enum url_class class = provider_url_classify(slice_of(*out));
    if (class == URL_REFUSED ||
        (class == URL_LOOPBACK_HTTP && provider_url_classify(issuer->url) != URL_LOOPBACK_HTTP))
        return error_explain(err, ERR_PROVIDER_FAILS,
                             "The provider's configuration has no %s with https.", name);
    return true;
}

static uint64_t new_deadline_ms(void) {
    return clock_monotonic_ms() + DISCOVERY_TIMEOUT_MS;
}

bool discovery_fetch_keys(const struct issuer *issuer, json_t **out, struct error *err) {
    uint64_t deadline_ms = new_deadline_ms();
    g_autoptr(CURL) curl = open_client(issuer);
    json_auto_t *configuration = NULL;
    json_auto_t *document = NULL;
    const char *keys_url;
    return fetch_configuration(curl, issuer, deadline_ms, &configuration, err) &&
           find_url(configuration, "jwks_uri", issuer, &keys_url, err) &&
           fetch_json(curl, keys_url, "key set", deadline_ms, &document, err) &&
           key_set_read(document, out, err);
}

bool discovery_fetch_endpoints(const struct issuer *issuer, json_t **out, struct error *err) {
    g_autoptr(CURL) curl = open_client(issuer);
    json_auto_t *configuration = NULL;
    const char *url;
    if (!fetch_configuration(curl, issuer, new_deadline_ms(), &configuration, err) ||
        !find_url(configuration, "authorization_endpoint", issuer, &url, err) ||
        !find_url(configuration, "token_endpoint", issuer, &url, err))
        return false;
    *out = json_incref(configuration);
    return true;
}

bool discovery_post_grant(const struct issuer *issuer, const char *url, const char *form,
                          const char *basic_credentials, json_t **out, struct error *err) {
    g_autoptr(CURL) curl = open_client(issuer);
    struct curl_slist *headers = curl_slist_append(NULL, "Accept: application/json");
    if (basic_credentials) {
        g_autofree char *line = g_strconcat("Authorization: Basic ", basic_credentials, NULL);
        headers = curl_slist_append(headers, line);
    }
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, form);
    bool is_done = fetch_json(curl, url, "ID token", new_deadline_ms(), out, err);
    curl_slist_free_all(headers);
    return is_done;
}
