#include "src/import/source/source.h"

#include "keys/records/attributes.h"
#include "s3api/xml/xml_read.h"
#include "src/base/date.h"

enum {
    SOURCE_BUCKETS_MAX = 100000
};

/* The answer to a HEAD has no body, and so no code. */
static bool has_changed(const struct source_request *request, const struct remote_reply *reply) {
    return request->key.len &&
           (reply->status == 412 || slice_is(reply->code, "NoSuchKey") ||
            slice_is(reply->code, "NoSuchVersion") || (request->is_head && reply->status == 404));
}

bool source_ask(struct remote_link *link, const struct source_request *request, struct arena *arena,
                struct remote_reply *out, struct error *err) {
    struct remote_request sent = {.method = request->is_head ? "HEAD" : "GET",
                                  .bucket = request->bucket,
                                  .key = request->key,
                                  .query = request->query,
                                  .headers = request->headers,
                                  .sink = request->sink};
    if (remote_send(link, &sent, arena, out, err))
        return true;
    if (out->status == 429 || slice_is(out->code, "SlowDown") ||
        (request->is_head && out->status == 503))
        err->code = ERR_SLOW_DOWN;
    else if (has_changed(request, out))
        err->code = ERR_SOURCE_CHANGED;
    return false;
}

struct slice source_pairs_with(struct arena *arena, struct slice list, const char *name,
                               struct slice value) {
    if (!value.ptr)
        return list;
    GString *longer = g_string_new(NULL);
    slice_append(longer, list);
    pair_list_add(longer, slice_of(name), value);
    return arena_take(arena, longer);
}

bool source_is_up(struct remote_link *link, struct error *err) {
    AUTO_ARENA arena = {0};
    struct remote_reply reply;
    return source_ask(link, &(struct source_request){0}, &arena, &reply, err) ||
           err->code == ERR_REMOTE_REFUSES;
}

static bool list_some_buckets(struct remote_link *link, struct slice *token, struct arena *arena,
                              GArray *out, struct error *err) {
    AUTO_ARENA scratch = {0};
    struct source_request request = {
        .query = source_pairs_with(&scratch, NO_SLICE, "continuation-token", *token)};
    struct remote_reply reply;
    const struct xml_node *root;
    if (!source_ask(link, &request, &scratch, &reply, err))
        return false;
    if (!xml_parse(reply.body, "ListAllMyBucketsResult", &scratch, &root, err))
        return error_explain(err, ERR_UNAVAILABLE,
                             "The source's answer is no list of buckets. Check its URL.");
    const struct xml_node *all = xml_find(root->first_child, "Buckets");
    size_t before = out->len;
    xml_for_each(node, all ? all : root, "Bucket") {
        struct source_bucket bucket = {.name = arena_copy(arena, xml_value(node, "Name"))};
        if (!date_parse_iso(xml_value(node, "CreationDate"), &bucket.created_ms))
            bucket.created_ms = 0;
        g_array_append_val(out, bucket);
    }
    *token = arena_copy(arena, xml_value(root, "ContinuationToken"));
    return !token->len || (out->len > before && out->len <= SOURCE_BUCKETS_MAX) ||
           error_explain(err, ERR_REMOTE_REFUSES,
                         "The source's list of buckets does not end within %d.",
                         SOURCE_BUCKETS_MAX);
}

bool source_list_buckets(struct remote_link *link, struct arena *arena, GArray *out,
                         struct error *err) {
    struct slice token = NO_SLICE;
    do {
        if (!list_some_buckets(link, &token, arena, out, err))
            return false;
    } while (token.len);
    return true;
}
