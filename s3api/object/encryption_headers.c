#include "s3api/object/encryption_headers.h"

#include <openssl/evp.h>

#include "s3api/bucket/encryption.h"
#include "s3api/core/routes.h"
#include "s3api/core/service.h"
#include "src/base/text.h"
#include "src/object/crypto/etag_seal.h"
#include "src/object/crypto/master_key.h"

#define SSE "x-amz-server-side-encryption"
#define SOURCE_SSE "x-amz-copy-source-server-side-encryption"

enum {
    KEY_TEXT_BYTES = 44, /* A key in base64, whose last character is padding. */
};

enum header_group {
    GROUP_METHOD = 1,
    GROUP_KEY = 2,
    GROUP_SOURCE_KEY = 4,
};

static const struct {
    const char *name;
    enum header_group group;
} known_headers[] = {
    {SSE, GROUP_METHOD},
    {SSE "-bucket-key-enabled", GROUP_METHOD},
    {SSE "-customer-algorithm", GROUP_KEY},
    {SSE "-customer-key", GROUP_KEY},
    {SSE "-customer-key-md5", GROUP_KEY},
    {SOURCE_SSE "-customer-algorithm", GROUP_SOURCE_KEY},
    {SOURCE_SSE "-customer-key", GROUP_SOURCE_KEY},
    {SOURCE_SSE "-customer-key-md5", GROUP_SOURCE_KEY},
};

static const struct {
    handler_fn *handle;
    unsigned groups;
} groups_by_handler[] = {
    {handle_put_object, GROUP_METHOD | GROUP_KEY},
    {handle_post_object, GROUP_METHOD | GROUP_KEY},
    {handle_create_upload, GROUP_METHOD | GROUP_KEY},
    {handle_copy_object, GROUP_METHOD | GROUP_KEY | GROUP_SOURCE_KEY},
    {handle_upload_part_copy, GROUP_KEY | GROUP_SOURCE_KEY},
    {handle_upload_part, GROUP_KEY},
    {handle_complete_upload, GROUP_KEY},
    {handle_list_parts, GROUP_KEY},
    {handle_get_object, GROUP_KEY},
    {handle_get_object_attributes, GROUP_KEY},
    {handle_offer_replica, GROUP_METHOD},
    {handle_put_replica, GROUP_METHOD},
};

static bool route_takes(const struct route *route, enum header_group group) {
    for (size_t i = 0; i < G_N_ELEMENTS(groups_by_handler); i++)
        if (groups_by_handler[i].handle == route->handle)
            return groups_by_handler[i].groups & group;
    return false;
}

static bool check_placement(const struct route *route, const char *name, struct error *err) {
    for (size_t i = 0; i < G_N_ELEMENTS(known_headers); i++)
        if (g_str_equal(name, known_headers[i].name))
            return route_takes(route, known_headers[i].group) ||
                   error_explain(err, ERR_INVALID_ARGUMENT, "%s does not take the header %s.",
                                 route->name, name);
    if (g_str_equal(name, SSE "-aws-kms-key-id") || g_str_equal(name, SSE "-context"))
        return error_explain(err, ERR_NOT_IMPLEMENTED, "Talus does not support KMS (%s).", name);
    /* The error does not name the header, because libmicrohttpd appends a folded line to the
     * header's name, and that line may be a key. */
    return error_explain(err, ERR_INVALID_ARGUMENT, "One of the " SSE " headers is unknown.");
}

bool encryption_refuse_misplaced(const struct request *request, struct error *err) {
    for (size_t i = 0; i < request->http->headers->len; i++) {
        const struct field *header = field_at(request->http->headers, i);
        const char *name = header->name.ptr;
        if ((g_str_has_prefix(name, SSE) || g_str_has_prefix(name, SOURCE_SSE)) &&
            header->value.len && !check_placement(request->route, name, err))
            return false;
    }
    return true;
}

/* This avoids base64_decode, which would leave copies of the key in an arena. The caller confirms
 * the result by the key's MD5. */
static bool decode_key(struct slice text, uint8_t out[CIPHER_KEY_BYTES]) {
    uint8_t padded[CIPHER_KEY_BYTES + 1] = {0};
    bool is_key =
        text.len == KEY_TEXT_BYTES && text.ptr[KEY_TEXT_BYTES - 1] == '=' &&
        text.ptr[KEY_TEXT_BYTES - 2] != '=' &&
        EVP_DecodeBlock(padded, (const uint8_t *)text.ptr, KEY_TEXT_BYTES) == (int)sizeof padded;
    memcpy(out, padded, CIPHER_KEY_BYTES);
    OPENSSL_cleanse(padded, sizeof padded);
    return is_key;
}

static bool has_md5(const uint8_t key[CIPHER_KEY_BYTES], struct slice text, struct arena *arena) {
    struct hasher hasher;
    hasher_start(&hasher, CHECKSUM_MD5);
    hasher_update(&hasher, slice_at(key, CIPHER_KEY_BYTES));
    struct checksum md5 = hasher_finish(&hasher);
    OPENSSL_cleanse(&hasher, sizeof hasher);
    return slice_is(text, base64_encode(arena, checksum_slice(&md5)));
}

struct key_headers {
    const char *algorithm;
    const char *key;
    const char *md5;
};

#define KEY_HEADERS(prefix) \
    { prefix "-customer-algorithm", prefix "-customer-key", prefix "-customer-key-md5" }
static const struct key_headers own_headers = KEY_HEADERS(SSE);
static const struct key_headers source_headers = KEY_HEADERS(SOURCE_SSE);

static bool refuse_missing(const char *name, struct error *err) {
    return error_explain(err, ERR_INVALID_ARGUMENT, "A customer's key (SSE-C) needs %s.", name);
}

static bool read_keys(const struct request *request, const struct key_headers *names,
                      struct keyring *out, struct error *err) {
    *out = (struct keyring){.vault = request->objects->vault};
    struct slice algorithm = request_header(request, names->algorithm);
    struct slice key = request_header(request, names->key);
    struct slice md5 = request_header(request, names->md5);
    if (!algorithm.ptr && !key.ptr && !md5.ptr)
        return true;
    if (!request_is_secure(request))
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "A customer's key (SSE-C) must be sent over a secure connection. The "
                             "node needs --tls-cert or --behind-tls-proxy.");
    if (!algorithm.ptr)
        return refuse_missing(names->algorithm, err);
    if (!key.ptr || !md5.ptr)
        return refuse_missing(key.ptr ? names->md5 : names->key, err);
    if (!slice_is(algorithm, "AES256"))
        return error_code(err, ERR_INVALID_CIPHER);
    if (!decode_key(key, out->customer))
        return error_explain(err, ERR_INVALID_ARGUMENT, "%s is not 256 bits in base64.",
                             names->key);
    if (!has_md5(out->customer, md5, request->arena))
        return error_explain(err, ERR_INVALID_ARGUMENT, "%s is not the MD5 of the key.",
                             names->md5);
    out->has_customer = true;
    return true;
}

bool encryption_read_keys(const struct request *request, struct keyring *out, struct error *err) {
    return read_keys(request, &own_headers, out, err);
}

bool encryption_read_source_keys(const struct request *request, struct keyring *out,
                                 struct error *err) {
    return read_keys(request, &source_headers, out, err);
}

bool encryption_choose(struct request *request, struct error *err) {
    struct slice method = request_header(request, SSE);
    AUTO_KEYRING keys = {0};
    /* The headers are checked again, because a form's fields become headers only after the route
     * has been found. */
    if (!encryption_refuse_misplaced(request, err) || !encryption_read_keys(request, &keys, err))
        return false;
    if (method.ptr && keys.has_customer)
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             SSE " and a customer's key exclude each other.");
    if ((method.ptr && !encryption_check_method(method, ERR_INVALID_ARGUMENT, err)) ||
        !encryption_check_bucket_key(request_header(request, SSE "-bucket-key-enabled"),
                                     ERR_INVALID_ARGUMENT, err))
        return false;
    enum encryption_kind kind = method.ptr ? ENCRYPTION_MASTER : request->bucket.record.encryption;
    return cipher_create_checked(request->objects, request->view.snapshot, &keys,
                                 keys.has_customer ? ENCRYPTION_CUSTOMER : kind, &request->cipher,
                                 err);
}

bool encryption_unlock_object(struct request *request, struct error *err) {
    AUTO_KEYRING keys = {0};
    struct manifest *manifest = &request->head.manifest;
    return encryption_read_keys(request, &keys, err) &&
           cipher_unlock(&keys, &manifest->attributes.encryption, &request->cipher, err) &&
           etag_unseal(keys.vault, &manifest->fingerprint.md5, err);
}

bool encryption_unlock_upload(struct request *request, struct error *err) {
    AUTO_KEYRING keys = {0};
    return encryption_read_keys(request, &keys, err) &&
           upload_unlock(&keys, &request->upload.record.attributes.encryption, &request->cipher,
                         err);
}

void encryption_reply(struct request *request, enum encryption_kind kind) {
    struct slice md5 = request_header(request, own_headers.md5);
    if (kind == ENCRYPTION_MASTER)
        reply_header(request->exchange, SSE, "AES256");
    if (kind == ENCRYPTION_CUSTOMER)
        reply_header(request->exchange, own_headers.algorithm, "AES256");
    if (kind == ENCRYPTION_CUSTOMER && md5.ptr)
        reply_header(request->exchange, SSE "-customer-key-MD5", md5.ptr);
}

static void wipe_header(const struct request *request, const char *name) {
    struct slice value = request_header(request, name);
    if (value.ptr)
        OPENSSL_cleanse((char *)value.ptr, value.len);
}

void encryption_wipe(struct request *request) {
    cipher_wipe(&request->cipher);
    wipe_header(request, own_headers.key);
    wipe_header(request, source_headers.key);
}
