#include "src/remote/transfer.h"

#include <curl/curl.h>

#include "keys/records/attributes.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/base/version.h"
#include "src/http/sign/sigv4.h"
#include "src/object/crypto/secret.h"

enum {
    CONNECT_SECONDS = 10,
    STALL_SECONDS = 60,
    BUFFER_BYTES = 256 * KIB,
};

struct transfer {
    struct remote_link *link;
    const struct remote_request *request;
    struct arena *arena;
    struct remote_reply *reply;
    GString *headers;
    GString *body;
    uint64_t unsent_bytes;
    bool is_sinking;
    bool has_failed; /* A callback has filled in `err`. */
    struct error *err;
};

void remote_link_close(struct remote_link *link) {
    g_clear_pointer(&link->curl, curl_easy_cleanup);
}

struct slice transfer_region(const struct remote_link *link) {
    return link->region[0] ? slice_of(link->region) : link->remote->record.region;
}

bool transfer_must_stop(const struct remote_link *link) {
    return link->stop && *link->stop;
}

static bool note_result(struct transfer *transfer, bool succeeded) {
    transfer->has_failed |= !succeeded;
    return succeeded;
}

static bool refuse_long_reply(struct error *err) {
    return error_explain(err, ERR_REMOTE_REFUSES, "The remote's answer is too long.");
}

static bool end_headers(struct transfer *transfer) {
    long status = 0;
    curl_easy_getinfo(transfer->link->curl, CURLINFO_RESPONSE_CODE, &status);
    if (status < 200) {
        g_string_truncate(transfer->headers, 0);
        return true;
    }
    const struct remote_sink *sink = &transfer->request->sink;
    transfer->reply->status = (unsigned)status;
    transfer->reply->headers = arena_copy(transfer->arena, slice_of_string(transfer->headers));
    transfer->is_sinking = sink->write && status / 100 == 2;
    return !transfer->is_sinking || !sink->begin ||
           sink->begin(sink->context, transfer->reply, transfer->err);
}

static bool take_header(struct transfer *transfer, struct slice line) {
    bool is_trailer = transfer->reply->status != 0;
    if (is_trailer || slice_starts_with(line, SLICE("HTTP/")))
        return true;
    if (slice_trim(line).len == 0)
        return end_headers(transfer);
    struct slice name = slice_split(&line, ':');
    g_autofree char *lower = g_ascii_strdown(name.ptr, (gssize)name.len);
    pair_list_add(transfer->headers, slice_of(lower), slice_trim(line));
    return transfer->headers->len <= REMOTE_HEADER_BYTES_MAX || refuse_long_reply(transfer->err);
}

static size_t on_header(char *line, size_t size G_GNUC_UNUSED, size_t len, void *transfer) {
    return note_result(transfer, take_header(transfer, slice_at(line, len))) ? len : 0;
}

static bool take_bytes(struct transfer *transfer, struct slice bytes) {
    const struct remote_sink *sink = &transfer->request->sink;
    if (transfer->is_sinking)
        return sink->write(sink->context, bytes, transfer->err);
    slice_append(transfer->body, bytes);
    return transfer->body->len <= REMOTE_REPLY_BYTES_MAX || refuse_long_reply(transfer->err);
}

static size_t on_bytes(char *bytes, size_t size G_GNUC_UNUSED, size_t len, void *transfer) {
    return note_result(transfer, take_bytes(transfer, slice_at(bytes, len))) ? len : 0;
}

static size_t on_read(char *out, size_t size G_GNUC_UNUSED, size_t room, void *context) {
    struct transfer *transfer = context;
    const struct remote_source *source = &transfer->request->source;
    struct slice body = transfer->request->body;
    size_t len = MIN(room, transfer->unsent_bytes);
    if (len == 0)
        return 0;
    if (!source->read)
        memcpy(out, body.ptr + body.len - transfer->unsent_bytes, len);
    else if (!note_result(transfer, source->read(source->context, out, len, &len, transfer->err)))
        return CURL_READFUNC_ABORT;
    transfer->unsent_bytes -= len;
    return len;
}

static int on_progress(void *link, curl_off_t expected G_GNUC_UNUSED,
                       curl_off_t received G_GNUC_UNUSED, curl_off_t to_send G_GNUC_UNUSED,
                       curl_off_t sent G_GNUC_UNUSED) {
    return transfer_must_stop(link);
}

static void append_fields(GArray *fields, struct slice list, struct arena *arena) {
    for (struct field field; pair_list_next(&list, &field.name, &field.value);) {
        field = (struct field){arena_copy(arena, field.name), arena_copy(arena, field.value)};
        g_array_append_val(fields, field);
    }
}

static struct slice path_of(const struct remote_request *request, struct arena *arena) {
    struct slice path = arena_join(arena, SLICE("/"), request->bucket);
    return request->key.len ? arena_join(arena, arena_join(arena, path, SLICE("/")), request->key)
                            : path;
}

static const char *url_of(const struct remote *remote, const struct http_request *http,
                          struct arena *arena) {
    GString *url = g_string_new(NULL);
    slice_append(url, remote->record.url);
    uri_append_escaped(url, http->path, "/");
    for (size_t i = 0; i < http->query->len; i++) {
        g_string_append_c(url, i ? '&' : '?');
        uri_append_escaped(url, field_at(http->query, i)->name, NULL);
        g_string_append_c(url, '=');
        uri_append_escaped(url, field_at(http->query, i)->value, NULL);
    }
    return arena_take(arena, url).ptr;
}

/* libcurl can sign too, but Debian 12's neither sorts nor escapes the query as S3 does. */
static bool sign(const struct transfer *transfer, struct http_request *http, struct arena *arena,
                 struct error *err) {
    const struct remote_record *record = &transfer->link->remote->record;
    struct slice secret_key;
    if (!secret_open(transfer->link->vault, record->secret_key, arena, &secret_key, err))
        return false;
    struct slice host = record->url;
    slice_split(&host, '/');
    slice_split(&host, '/');
    struct field field = {SLICE("host"), arena_copy(arena, host)};
    g_array_append_val(http->headers, field);
    struct sha256 digest = sha256_of(transfer->request->body);
    struct sha256_text hash = sha256_hex(&digest);
    struct credentials keys = {arena_copy(arena, record->access_key).ptr, secret_key.ptr};
    sigv4_sign(http, &keys, transfer_region(transfer->link),
               transfer->request->source.read ? UNSIGNED_PAYLOAD : hash.text, clock_wall_ms(),
               arena);
    return true;
}

static bool list_headers(const GArray *headers, struct arena *arena, struct curl_slist **out,
                         struct error *err) {
    /* Waiting for "100 Continue" would cost each upload a round trip. */
    *out = curl_slist_append(NULL, "Expect:");
    arena_on_release(arena, (GDestroyNotify)curl_slist_free_all, *out);
    for (size_t i = 0; i < headers->len; i++) {
        const struct field *header = field_at(headers, i);
        if (!http_is_header_value(header->name) || !http_is_header_value(header->value))
            return error_explain(err, ERR_INVALID_ARGUMENT, "The header %s cannot be sent.",
                                 header->name.ptr);
        /* libcurl sends an empty value only if a semicolon follows the name. */
        const char *separator = header->value.len ? ": " : ";";
        curl_slist_append(
            *out, arena_printf(arena, "%s%s%s", header->name.ptr, separator, header->value.ptr));
    }
    return true;
}

static CURL *open_link(struct remote_link *link) {
    if (link->curl)
        return link->curl;
    CURL *curl = curl_easy_init();
    struct slice authority = link->remote->record.authority;
    if (authority.len) {
        struct curl_blob blob = {(void *)authority.ptr, authority.len, CURL_BLOB_COPY};
        curl_easy_setopt(curl, CURLOPT_CAINFO_BLOB, &blob);
        curl_easy_setopt(curl, CURLOPT_CAINFO, NULL);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "Talus/" TALUS_VERSION);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)BUFFER_BYTES);
    curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, (long)BUFFER_BYTES);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_bytes);
    curl_easy_setopt(curl, CURLOPT_READFUNCTION, on_read);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, link);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    link->curl = curl;
    return curl;
}

static CURLcode perform(struct transfer *transfer, const char *url, struct curl_slist *headers) {
    const char *method = transfer->request->method;
    CURL *curl = open_link(transfer->link);
    curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
    if (g_str_equal(method, "HEAD"))
        curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
    if (g_str_equal(method, "PUT") || g_str_equal(method, "POST"))
        curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
    bool has_size = transfer->unsent_bytes != REMOTE_SIZE_UNKNOWN;
    curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE,
                     has_size ? (curl_off_t)transfer->unsent_bytes : -1);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME,
                     (long)(STALL_SECONDS + transfer->request->work_seconds));
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_READDATA, transfer);
    CURLcode result = curl_easy_perform(curl);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, NULL);
    return result;
}

static bool check_result(const struct transfer *transfer, CURLcode result, struct error *err) {
    struct slice url = transfer->link->remote->record.url;
    if (transfer->has_failed)
        return false;
    if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE)
        return error_explain(err, ERR_REMOTE_REFUSES,
                             "The certificate of %.*s is not trusted, or is for another name. "
                             "Give its authority with --remote-ca.",
                             SLICE_ARGS(url));
    return result == CURLE_OK || error_explain(err, ERR_UNAVAILABLE, "No answer from %.*s: %s.",
                                               SLICE_ARGS(url), curl_easy_strerror(result));
}

bool transfer_run(struct remote_link *link, const struct remote_request *request,
                  struct arena *arena, struct remote_reply *out, struct error *err) {
    AUTO_ARENA scratch = {0};
    g_autoptr(GString) reply_headers = g_string_new(NULL);
    g_autoptr(GString) body = g_string_new(NULL);
    uint64_t size = request->source.read ? request->source.size : request->body.len;
    struct transfer transfer = {link, request, arena, out, reply_headers, body, size, .err = err};
    *out = (struct remote_reply){0};

    g_autoptr(GArray) query = g_array_new(FALSE, FALSE, sizeof(struct field));
    g_autoptr(GArray) headers = g_array_new(FALSE, FALSE, sizeof(struct field));
    struct http_request http = {.method = slice_of(request->method),
                                .path = path_of(request, &scratch),
                                .query = query,
                                .headers = headers};
    append_fields(query, request->query, &scratch);
    append_fields(headers, request->headers, &scratch);
    struct curl_slist *lines;
    if (!sign(&transfer, &http, &scratch, err) || !list_headers(headers, &scratch, &lines, err))
        return false;
    CURLcode result = perform(&transfer, url_of(link->remote, &http, &scratch), lines);
    out->body = arena_copy(arena, slice_of_string(body));
    return check_result(&transfer, result, err);
}
