/* health.c is `talus health`, the health check of a container, which has no shell or curl. It finds
 * the admin listener by the node's own options, and needs no keys. */
#include <curl/curl.h>
#include <stdio.h>

#include "src/cli/commands.h"
#include "src/cli/options/options.h"

enum {
    PATIENCE_SECONDS = 4,
    STATUS_OK = 200,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)

static const char summary[] =
    "talus health [ready|live] exits with 0 if the node is ready, or is running at all.";

static bool read_check(const struct options *options, const char **out, struct error *err) {
    char **words = options->words;
    *out = words[0] ? words[0] : "ready";
    bool is_known = g_str_equal(*out, "ready") || g_str_equal(*out, "live");
    return (is_known && !(words[0] && words[1])) ||
           error_set(err, ERR_INVALID_ARGUMENT, "the only argument is 'ready' or 'live'");
}

static size_t discard(char *bytes G_GNUC_UNUSED, size_t size G_GNUC_UNUSED, size_t len,
                      void *context G_GNUC_UNUSED) {
    return len;
}

static bool ask(const char *url, struct error *err) {
    g_autoptr(CURL) curl = curl_easy_init();
    if (!curl)
        return error_set(err, ERR_INTERNAL, "cannot start libcurl");
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)PATIENCE_SECONDS);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard);
    /* The certificate names the node's public address and not this one, and nothing secret is
     * sent. */
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 0L);
    CURLcode result = curl_easy_perform(curl);
    if (result != CURLE_OK)
        return error_set(err, ERR_UNAVAILABLE, "no answer from %s: %s", url,
                         curl_easy_strerror(result));
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    return status == STATUS_OK ||
           error_set(err, ERR_UNAVAILABLE, "%s answers with status %ld", url, status);
}

int command_health(char **argv) {
    AUTO_OPTIONS options = {0};
    const char *check;
    bool has_tls;
    struct error err;
    if (!options_load(&options, FOR_HEALTH, argv, summary, &err) ||
        !read_check(&options, &check, &err) ||
        !option_switch(&options, OPTION_ADMIN_TLS, &has_tls, &err))
        return command_fail(&err, false, EXIT_USAGE);
    /* Linux takes a connection to a wildcard address for one to loopback. */
    g_autofree char *url = g_strdup_printf("%s://%s/health/%s", has_tls ? "https" : "http",
                                           option_text(&options, OPTION_ADMIN_LISTEN), check);
    if (!ask(url, &err))
        return command_fail(&err, false, EXIT_FAILURE);
    puts(check);
    return EXIT_SUCCESS;
}
