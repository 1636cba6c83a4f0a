#include "src/iam/oidc/provider_url.h"

#include <arpa/inet.h>
#include <curl/curl.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, curl_url_cleanup)

static bool is_plain_text(struct slice url) {
    for (size_t i = 0; i < url.len; i++)
        if (!g_ascii_isgraph(url.ptr[i]) || strchr("#\\", url.ptr[i]))
            return false;
    return true;
}

static bool has_user(CURLU *url) {
    char *user = NULL;
    bool has_one = curl_url_get(url, CURLUPART_USER, &user, 0) != CURLUE_NO_USER;
    curl_free(user);
    return has_one;
}

/* libcurl resolves "localhost" by itself, so no name server can move it. */
static bool is_loopback(CURLU *url) {
    char *host = NULL;
    if (curl_url_get(url, CURLUPART_HOST, &host, 0) != CURLUE_OK)
        return false;
    struct in_addr address;
    bool is_local = inet_pton(AF_INET, host, &address) == 1
                        ? ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET
                        : g_str_equal(host, "localhost") || g_str_equal(host, "[::1]");
    curl_free(host);
    return is_local;
}

enum url_class provider_url_classify(struct slice url) {
    struct slice rest = url;
    bool is_https = slice_take_prefix(&rest, "https://");
    if (!is_https && !slice_take_prefix(&rest, "http://"))
        return URL_REFUSED;
    /* libcurl would skip a third slash, and take the path for the host. */
    if (!is_plain_text(url) || slice_starts_with(rest, SLICE("/")))
        return URL_REFUSED;

    g_autofree char *text = g_strndup(url.ptr, url.len);
    g_autoptr(CURLU) parsed = curl_url();
    if (curl_url_set(parsed, CURLUPART_URL, text, 0) != CURLUE_OK || has_user(parsed))
        return URL_REFUSED;
    if (is_loopback(parsed))
        return is_https ? URL_LOOPBACK_HTTPS : URL_LOOPBACK_HTTP;
    return is_https ? URL_HTTPS : URL_REFUSED;
}

struct slice provider_url_without_slash(struct slice url) {
    return url.len && url.ptr[url.len - 1] == '/' ? slice_head(url, url.len - 1) : url;
}

bool provider_url_equal(struct slice a, struct slice b) {
    return slice_equal(provider_url_without_slash(a), provider_url_without_slash(b));
}
