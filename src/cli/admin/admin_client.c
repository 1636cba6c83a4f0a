#include "src/cli/admin/admin_client.h"

#include <curl/curl.h>

#include "src/admin/service.h"
#include "src/base/clock.h"
#include "src/base/progress_bar.h"
#include "src/peer/protocol.h"

enum {
    CONNECT_SECONDS = 10,
    STALL_SECONDS = 300,
    QUICK_ANSWER_MS = SECOND_MS,
    ANSWER_BYTES_MAX = 64 * MIB,
    STATUS_OK = 200,
};

typedef struct curl_slist curl_slist_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(curl_slist_t, curl_slist_free_all)

struct transfer {
    struct admin_link *link;
    struct sink sink;
    bool is_download;
    GString *refusal; /* The body of an answer whose status is not 200. */
    uint64_t began_ms;
    struct error *err;
};

void admin_link_close(struct admin_link *link) {
    g_clear_pointer(&link->curl, curl_easy_cleanup);
    json_decref(g_steal_pointer(&link->refusal));
}

static bool append_bytes(struct slice bytes, void *context, struct error *err) {
    GString *out = context;
    slice_append(out, bytes);
    return out->len <= ANSWER_BYTES_MAX || error_set(err, ERR_INTERNAL, "the answer is too long");
}

struct sink sink_to_string(GString *out) {
    return (struct sink){append_bytes, out};
}

static long read_status(CURL *curl) {
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t on_bytes(char *bytes, size_t size G_GNUC_UNUSED, size_t len, void *context) {
    struct transfer *transfer = context;
    bool is_wanted = read_status(transfer->link->curl) == STATUS_OK;
    struct sink sink = is_wanted ? transfer->sink : sink_to_string(transfer->refusal);
    return sink.take(slice_at(bytes, len), sink.context, transfer->err) ? len : 0;
}

static int on_progress(void *context, curl_off_t expected G_GNUC_UNUSED, curl_off_t received,
                       curl_off_t to_send G_GNUC_UNUSED, curl_off_t sent G_GNUC_UNUSED) {
    const struct transfer *transfer = context;
    if (!received && clock_monotonic_ms() - transfer->began_ms > QUICK_ANSWER_MS)
        progress_bar_show("Waiting for the node", 0, 0);
    return 0;
}

static void prepare(CURL *curl, const struct admin_target *target, const char *path) {
    g_autofree char *joined = g_build_path("/", target->url, path, NULL);
    g_autoptr(GString) url = g_string_new(joined);
    /* `node` must also sort last among the parameters, since libcurl signs the query without
     * sorting it. */
    if (target->node_id)
        g_string_append_printf(url, "%cnode=" ID_FORMAT, strchr(path, '?') ? '&' : '?',
                               target->node_id);
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, url->str);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    /* A proxy that is set for the web must not get an operator's commands. */
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, "aws:amz:us-east-1:" ADMIN_SIGNING_SERVICE);
    curl_easy_setopt(curl, CURLOPT_USERNAME, target->root.access_key);
    curl_easy_setopt(curl, CURLOPT_PASSWORD, target->root.secret_key);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    if (target->ca_file)
        curl_easy_setopt(curl, CURLOPT_CAINFO, target->ca_file);
}

static void attach(CURL *curl, struct transfer *transfer) {
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_bytes);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    if (transfer->is_download) {
        curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
        curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    }
}

static bool parse_answer(const struct admin_link *link, const GString *text, json_t **out,
                         struct error *err) {
    *out = json_loadb(text->str, text->len, JSON_ALLOW_NUL, NULL);
    return json_is_object(*out) ||
           error_set(err, ERR_INTERNAL,
                     "%s answers with status %ld, but is not a Talus admin listener",
                     link->target->url, read_status(link->curl));
}

static bool check_result(const struct transfer *transfer, CURLcode result, struct error *err) {
    struct admin_link *link = transfer->link;
    if (result == CURLE_WRITE_ERROR)
        return false;
    if (result != CURLE_OK)
        return error_set(err, ERR_UNAVAILABLE, "no answer from %s: %s", link->target->url,
                         curl_easy_strerror(result));
    if (read_status(link->curl) == STATUS_OK)
        return true;
    if (!parse_answer(link, transfer->refusal, &link->refusal, err))
        return false;
    const char *message = json_string_value(json_object_get(link->refusal, "message"));
    return error_set(err, ERR_INTERNAL, "%s", message ? message : "the node refuses");
}

static bool perform(struct transfer transfer, const char *method, const char *path,
                    const json_t *body, struct error *err) {
    struct admin_link *link = transfer.link;
    json_decref(g_steal_pointer(&link->refusal));
    if (!link->curl)
        link->curl = curl_easy_init();
    if (!link->curl)
        return error_set(err, ERR_INTERNAL, "cannot start libcurl");
    g_autofree char *text = body ? json_dumps(body, JSON_COMPACT) : NULL;
    g_autoptr(curl_slist_t) headers = curl_slist_append(NULL, "Content-Type: application/json");
    g_autoptr(GString) refusal = g_string_new(NULL);
    transfer.refusal = refusal;
    transfer.began_ms = clock_monotonic_ms();
    transfer.err = err;
    prepare(link->curl, link->target, path);
    attach(link->curl, &transfer);
    curl_easy_setopt(link->curl, CURLOPT_CUSTOMREQUEST, method);
    /* libcurl signs the hash of a body only if it is given in this way. */
    if (text) {
        curl_easy_setopt(link->curl, CURLOPT_POSTFIELDS, text);
        curl_easy_setopt(link->curl, CURLOPT_HTTPHEADER, headers);
    }
    return check_result(&transfer, curl_easy_perform(link->curl), err);
}

bool admin_ask(struct admin_link *link, const char *method, const char *path, const json_t *body,
               json_t **answer, struct error *err) {
    g_autoptr(GString) text = g_string_new(NULL);
    return perform((struct transfer){link, .sink = sink_to_string(text)}, method, path, body,
                   err) &&
           parse_answer(link, text, answer, err);
}

bool admin_download(struct admin_link *link, const char *method, const char *path,
                    const json_t *body, struct sink sink, struct error *err) {
    return perform((struct transfer){link, sink, .is_download = true}, method, path, body, err);
}
