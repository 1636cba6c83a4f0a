#include "src/replication/send/outgoing.h"

#include "keys/records/attributes.h"
#include "src/base/text.h"

void outgoing_release(struct outgoing *outgoing) {
    arena_release(&outgoing->arena);
}

static void add_pair(struct arena *arena, struct slice *list, const char *name,
                     struct slice value) {
    GString *longer = g_string_new_len(list->ptr, (gssize)list->len);
    pair_list_add(longer, slice_of(name), value);
    *list = arena_take(arena, longer);
}

void outgoing_query(struct outgoing *outgoing, const char *name, struct slice value) {
    add_pair(&outgoing->arena, &outgoing->request.query, name, value);
}

void outgoing_header(struct outgoing *outgoing, const char *name, struct slice value) {
    add_pair(&outgoing->arena, &outgoing->request.headers, name, value);
}

static void add_digest(struct outgoing *outgoing, const char *name, const struct checksum *digest) {
    outgoing_header(outgoing, name,
                    slice_of(base64_encode(&outgoing->arena, checksum_slice(digest))));
}

void outgoing_md5(struct outgoing *outgoing, const struct checksum *md5) {
    add_digest(outgoing, "content-md5", md5);
}

void outgoing_checksum(struct outgoing *outgoing, const struct checksum *checksum) {
    if (!checksum->kind)
        return;
    g_autofree char *kind = g_ascii_strdown(checksum_kind_name(checksum->kind), -1);
    add_digest(outgoing, arena_printf(&outgoing->arena, "x-amz-checksum-%s", kind), checksum);
}

void outgoing_document(struct outgoing *outgoing, GString *xml) {
    outgoing->request.body = arena_take(&outgoing->arena, xml);
    struct hasher hasher;
    hasher_start(&hasher, CHECKSUM_MD5);
    hasher_update(&hasher, outgoing->request.body);
    struct checksum md5 = hasher_finish(&hasher);
    outgoing_md5(outgoing, &md5);
}

bool outgoing_send(struct outgoing *outgoing, struct remote_link *link, struct error *err) {
    return remote_send(link, &outgoing->request, &outgoing->arena, &outgoing->reply, err);
}

struct slice outgoing_answer(const struct outgoing *outgoing, const char *header) {
    return pair_list_find(outgoing->reply.headers, slice_of(header));
}

bool outgoing_failed_with(const struct outgoing *outgoing, const char *code) {
    return slice_is(outgoing->reply.code, code);
}

bool outgoing_refuse_answer(const char *what, struct error *err) {
    return error_explain(err, ERR_REMOTE_REFUSES, "The remote's answer has no valid %s.", what);
}

bool outgoing_parse(struct outgoing *outgoing, const char *root, const struct xml_node **out,
                    struct error *err) {
    return xml_parse(outgoing->reply.body, root, &outgoing->arena, out, err) ||
           outgoing_refuse_answer(root, err);
}
