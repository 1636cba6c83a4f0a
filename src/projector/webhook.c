#include "src/projector/webhook.h"

#include <curl/curl.h>
#include <inttypes.h>

#include "src/base/clock.h"
#include "src/base/random.h"
#include "src/base/text.h"
#include "src/base/version.h"

#define SECRET_PREFIX "whsec_"

enum {
    URL_BYTES_MAX = 2048,
    KEY_BYTES_MIN = 8,
    KEY_BYTES_MAX = 256,
    RANDOM_KEY_BYTES = 32,
    CONNECT_SECONDS = 10,
    POST_SECONDS = 30,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, curl_url_cleanup)

bool webhook_check_url(const char *url, struct error *err) {
    g_autoptr(CURLU) parsed = curl_url();
    const char *scheme = g_uri_peek_scheme(url);
    bool is_web = g_strcmp0(scheme, "http") == 0 || g_strcmp0(scheme, "https") == 0;
    return (is_web && strlen(url) <= URL_BYTES_MAX &&
            curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK) ||
           error_explain(
               err, ERR_INVALID_ARGUMENT,
               "A webhook is a URL that starts with http:// or https://, of at most %d bytes.",
               URL_BYTES_MAX);
}

bool webhook_read_secret(struct slice secret, struct arena *arena, struct slice *key,
                         struct error *err) {
    *key = secret;
    if (slice_take_prefix(&secret, SECRET_PREFIX) && !base64_decode(arena, secret, key))
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "What follows " SECRET_PREFIX " in a secret is base64.");
    return (key->len >= KEY_BYTES_MIN && key->len <= KEY_BYTES_MAX) ||
           error_explain(err, ERR_INVALID_ARGUMENT, "A webhook's secret has %d to %d bytes.",
                         KEY_BYTES_MIN, KEY_BYTES_MAX);
}

struct slice webhook_random_secret(struct arena *arena) {
    char key[RANDOM_KEY_BYTES];
    random_fill(key, sizeof key);
    return arena_join(arena, SLICE(SECRET_PREFIX),
                      slice_of(base64_encode(arena, slice_at(key, sizeof key))));
}

void webhook_link_close(struct webhook_link *link) {
    g_clear_pointer(&link->curl, curl_easy_cleanup);
}

static struct slice body_of(const struct message *message) {
    return message->enqueued ? message->enqueued->payload : message->text;
}

static const char *sign(struct arena *arena, struct slice key, struct slice text) {
    struct sha256 mac = sha256_hmac(key, text);
    return base64_encode(arena, sha256_slice(&mac));
}

static struct curl_slist *make_headers(struct arena *arena, const struct channel *channel,
                                       const struct message *message) {
    const char *id = arena_printf(
        arena, "%s_%zu", message_id_make(channel->record.generation, message->position).text,
        message->part);
    const char *seconds = arena_printf(arena, "%" PRIu64, clock_wall_ms() / SECOND_MS);
    struct slice signed_text =
        arena_join(arena, slice_of(arena_printf(arena, "%s.%s.", id, seconds)), body_of(message));
    const char *lines[] = {
        arena_printf(arena, "Content-Type: %s",
                     message->kind == MESSAGE_EVENT ? "application/json"
                                                    : "application/octet-stream"),
        "Expect:",
        arena_printf(arena, "webhook-id: %s", id),
        arena_printf(arena, "webhook-timestamp: %s", seconds),
        arena_printf(arena, "webhook-signature: v1,%s",
                     sign(arena, channel->record.webhook_key, signed_text)),
        arena_printf(arena, "newque-channel: %.*s", SLICE_ARGS(channel->name)),
        arena_printf(arena, "newque-msg-id: %s", message->id.ptr),
    };
    struct curl_slist *headers = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        headers = curl_slist_append(headers, lines[i]);
    return headers;
}

static size_t discard(char *bytes G_GNUC_UNUSED, size_t size G_GNUC_UNUSED, size_t len,
                      void *context G_GNUC_UNUSED) {
    return len;
}

static int must_stop(void *context, curl_off_t expected G_GNUC_UNUSED,
                     curl_off_t received G_GNUC_UNUSED, curl_off_t to_send G_GNUC_UNUSED,
                     curl_off_t sent G_GNUC_UNUSED) {
    const struct webhook_link *link = context;
    return *link->stop;
}

static CURL *open_link(struct webhook_link *link) {
    if (link->curl)
        return link->curl;
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "Talus/" TALUS_VERSION);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)POST_SECONDS);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, must_stop);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, link);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    link->curl = curl;
    return curl;
}

bool webhook_post(struct webhook_link *link, const struct channel *channel,
                  const struct message *message, struct error *err) {
    AUTO_ARENA arena = {0};
    CURL *curl = open_link(link);
    struct curl_slist *headers = make_headers(&arena, channel, message);
    curl_easy_setopt(curl, CURLOPT_URL, arena_copy(&arena, channel->record.webhook_url).ptr);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body_of(message).len);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body_of(message).ptr);
    CURLcode result = curl_easy_perform(curl);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, NULL);
    curl_slist_free_all(headers);
    if (result != CURLE_OK)
        return error_set(err, ERR_UNAVAILABLE, "%s", curl_easy_strerror(result));
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    return status / 100 == 2 ||
           error_set(err, ERR_UNAVAILABLE, "the answer has the status %ld", status);
}
