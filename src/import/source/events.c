#include "src/import/source/events.h"

#include <jansson.h>

#include "keys/records/attributes.h"

enum {
    LINE_BYTES_MAX = 256 * KIB
};

struct stream {
    struct source_listener listener;
    GString *line;
    bool is_connected;
};

static bool refuse_stream(struct error *err) {
    return error_set(err, ERR_REMOTE_REFUSES, "the answer is no stream of events");
}

static void take_event(const struct stream *stream, json_t *event) {
    struct slice bucket;
    struct slice key;
    if (json_unpack(event, "{s{s{ss%} s{ss%}}}", "s3", "bucket", "name", &bucket.ptr, &bucket.len,
                    "object", "key", &key.ptr, &key.len) == 0)
        stream->listener.changed(stream->listener.context, bucket, key);
}

static bool take_line(struct stream *stream, struct error *err) {
    json_auto_t *message = json_loadb(stream->line->str, stream->line->len, JSON_ALLOW_NUL, NULL);
    const json_t *events = json_object_get(message, "Records");
    if (!events)
        return refuse_stream(err);
    if (!stream->is_connected)
        stream->listener.connected(stream->listener.context);
    stream->is_connected = true;
    for (size_t i = 0; i < json_array_size(events); i++)
        take_event(stream, json_array_get(events, i));
    g_string_truncate(stream->line, 0);
    return true;
}

/* Older releases send blanks to keep the connection alive. */
static bool take_bytes(void *context, struct slice bytes, struct error *err) {
    struct stream *stream = context;
    while (bytes.ptr) {
        struct slice piece = slice_split(&bytes, '\n');
        if (stream->line->len || slice_trim(piece).len)
            slice_append(stream->line, piece);
        if (stream->line->len > LINE_BYTES_MAX)
            return refuse_stream(err);
        if (bytes.ptr && stream->line->len && !take_line(stream, err))
            return false;
    }
    return true;
}

bool source_listen(struct remote_link *link, struct source_listener listener) {
    AUTO_ARENA arena = {0};
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) query = g_string_new(NULL);
    pair_list_add(query, SLICE("events"), SLICE("s3:ObjectCreated:*"));
    pair_list_add(query, SLICE("events"), SLICE("s3:ObjectRemoved:*"));
    pair_list_add(query, SLICE("ping"), SLICE("1"));
    struct stream stream = {listener, .line = line};
    struct source_request request = {.query = slice_of_string(query),
                                     .sink = {.write = take_bytes, .context = &stream}};
    struct remote_reply reply;
    struct error err;
    bool has_ended_well = source_ask(link, &request, &arena, &reply, &err);
    return stream.is_connected || (!has_ended_well && err.code != ERR_REMOTE_REFUSES);
}
