#include "src/http/sign/sigv4.h"

#include <openssl/crypto.h>

#include "src/base/text.h"

enum {
    HMAC_BLOCK = 64
};

static struct sha256 hash_padded(const uint8_t key[HMAC_BLOCK], uint8_t pad, struct slice message) {
    uint8_t block[HMAC_BLOCK];
    for (size_t i = 0; i < HMAC_BLOCK; i++)
        block[i] = key[i] ^ pad;
    struct sha256 digest;
    SHA256_CTX state;
    SHA256_Init(&state);
    SHA256_Update(&state, block, sizeof block);
    SHA256_Update(&state, message.ptr, message.len);
    SHA256_Final(digest.bytes, &state);
    return digest;
}

/* HMAC-SHA256, as in RFC 2104. OpenSSL's HMAC looks its algorithms up at each call, which takes
 * longer than this whole function. */
static struct sha256 hmac_sha256(const struct sha256 *key, struct slice message) {
    uint8_t block[HMAC_BLOCK] = {0};
    memcpy(block, key->bytes, sizeof key->bytes);
    struct sha256 inner = hash_padded(block, 0x36, message);
    return hash_padded(block, 0x5c, sha256_slice(&inner));
}

static struct sha256 derive_key(const char *secret_key, struct slice scope) {
    g_autofree char *seed = g_strconcat("AWS4", secret_key, NULL);
    struct slice day = slice_split(&scope, '/');
    struct sha256 key = sha256_hmac(slice_of(seed), day);
    while (scope.ptr)
        key = hmac_sha256(&key, slice_split(&scope, '/'));
    return key;
}

/* Each thread caches the last key that it derived. That is enough, since a connection has a thread
 * of its own and mostly serves one user. */
static struct sha256 derive_key_cached(const char *secret_key, struct slice scope) {
    static _Thread_local struct {
        char secret_key[160];
        char scope[96];
        struct sha256 key;
    } last;
    if (strlen(secret_key) >= sizeof last.secret_key || scope.len >= sizeof last.scope)
        return derive_key(secret_key, scope);
    if (!last.scope[0] || !slice_is(scope, last.scope) ||
        strcmp(secret_key, last.secret_key) != 0) {
        g_strlcpy(last.secret_key, secret_key, sizeof last.secret_key);
        g_snprintf(last.scope, sizeof last.scope, "%.*s", SLICE_ARGS(scope));
        last.key = derive_key(secret_key, scope);
    }
    return last.key;
}

static struct sha256 signature_of(const struct signature_chain *chain, const char *algorithm,
                                  const char *subject) {
    g_autoptr(GString) text = g_string_sized_new(256);
    const struct slice lines[] = {slice_of(algorithm), slice_of(chain->signed_at.text),
                                  chain->scope};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        slice_append(text, lines[i]);
        g_string_append_c(text, '\n');
    }
    slice_append(text, slice_of(subject));
    return hmac_sha256(&chain->key, slice_of_string(text));
}

/* Advances the chain if the signature is that of `subject`. */
static bool verify(struct signature_chain *chain, const char *algorithm, const char *subject,
                   struct slice signature) {
    struct sha256 expected = signature_of(chain, algorithm, subject);
    struct sha256 given;
    if (!hex_decode(signature, given.bytes, sizeof given.bytes) ||
        CRYPTO_memcmp(given.bytes, expected.bytes, sizeof given.bytes) != 0)
        return false;
    chain->last = expected;
    return true;
}

static struct slice escape(struct arena *arena, struct slice text, const char *keep) {
    GString *escaped = g_string_new(NULL);
    uri_append_escaped(escaped, text, keep);
    return arena_take(arena, escaped);
}

static void append_query(GString *out, const struct http_request *request, bool is_presigned) {
    if (request->query->len == 0)
        return;
    AUTO_ARENA arena = {0};
    g_autoptr(GArray) escaped = g_array_new(FALSE, FALSE, sizeof(struct field));
    for (size_t i = 0; i < request->query->len; i++) {
        const struct field *given = field_at(request->query, i);
        struct field field = {escape(&arena, given->name, NULL),
                              escape(&arena, given->value, NULL)};
        if (!is_presigned || !slice_is(given->name, "X-Amz-Signature"))
            g_array_append_val(escaped, field);
    }
    g_array_sort(escaped, field_compare);
    for (size_t i = 0; i < escaped->len; i++)
        g_string_append_printf(out, "%s%s=%s", i ? "&" : "", field_at(escaped, i)->name.ptr,
                               field_at(escaped, i)->value.ptr);
}

static void append_header(GString *out, const struct field *header) {
    slice_append(out, header->name);
    g_string_append_c(out, ':');
    for (const char *at = header->value.ptr; *at; at++) {
        if (!g_ascii_isspace(*at))
            g_string_append_c(out, *at);
        else if (!g_ascii_isspace(at[1]))
            g_string_append_c(out, ' ');
    }
    g_string_append_c(out, '\n');
}

static bool must_be_signed(struct slice name) {
    /* The payload's hash is part of every signature anyway. */
    return slice_is(name, "host") ||
           (slice_starts_with(name, SLICE("x-amz-")) && !slice_is(name, "x-amz-content-sha256"));
}

/* The request's headers and the signed names are both sorted, so one pass pairs them. */
static bool append_headers(GString *out, const struct http_request *request,
                           struct slice signed_names, struct error *err) {
    struct slice next_signed = slice_split(&signed_names, ';');
    for (size_t i = 0; i < request->headers->len; i++) {
        const struct field *header = field_at(request->headers, i);
        /* Some clients sign this header, which a proxy answers itself and then removes. */
        if (slice_is(next_signed, "expect") && slice_compare(next_signed, header->name) < 0) {
            g_string_append(out, "expect:100-continue\n");
            next_signed = slice_split(&signed_names, ';');
        }
        if (next_signed.len && slice_compare(next_signed, header->name) < 0)
            break;
        if (slice_equal(next_signed, header->name)) {
            append_header(out, header);
            next_signed = slice_split(&signed_names, ';');
        } else if (must_be_signed(header->name)) {
            return error_explain(err, ERR_ACCESS_DENIED, "The header %s is not signed.",
                                 header->name.ptr);
        }
    }
    if (next_signed.len || signed_names.len)
        return error_explain(err, ERR_BAD_SIGNATURE,
                             "The signed header '%.*s' is missing, or listed out of order.",
                             SLICE_ARGS(next_signed));
    return true;
}

/* Appends the part of the canonical request that follows the path. */
static bool append_tail(GString *out, const struct http_request *request, const struct claim *claim,
                        struct error *err) {
    append_query(out, request, claim->is_presigned);
    g_string_append_c(out, '\n');
    if (!append_headers(out, request, claim->signed_headers, err))
        return false;
    g_string_append_c(out, '\n');
    slice_append(out, claim->signed_headers);
    g_string_append_c(out, '\n');
    slice_append(out, claim->payload_hash);
    return true;
}

static struct sha256_text hash_request(const struct http_request *request, struct slice path,
                                       const GString *tail) {
    g_autofree char *canonical = g_strjoin("\n", request->method.ptr, path.ptr, tail->str, NULL);
    struct sha256 digest = sha256_of(slice_of(canonical));
    return sha256_hex(&digest);
}

static bool verify_with_path(struct signature_chain *chain, const struct http_request *request,
                             struct slice path, const GString *tail, struct slice signature) {
    return verify(chain, SIGV4_ALGORITHM, hash_request(request, path, tail).text, signature);
}

bool sigv4_verify_claim(const struct http_request *request, const struct claim *claim,
                        const char *secret_key, struct signature_chain *out, struct error *err) {
    g_autoptr(GString) tail = g_string_sized_new(512);
    if (!append_tail(tail, request, claim, err))
        return false;
    *out = (struct signature_chain){
        .key = derive_key_cached(secret_key, claim->scope),
        .signed_at = date_basic(claim->signed_at_ms),
        .scope = claim->scope,
        .payload_hash = claim->payload_hash,
    };
    AUTO_ARENA arena = {0};
    struct slice canonical_path = escape(&arena, request->path, "/");
    if (verify_with_path(out, request, canonical_path, tail, claim->signature))
        return true;
    /* If a + in the path was read as a space, the path as sent is not tried. A client that signed
     * it that way meant a plus sign, and would reach the wrong key. */
    if (http_has_plus_for_space(request))
        return error_explain(err, ERR_BAD_SIGNATURE,
                             "The signature is wrong. A + in a path is a space, and is signed as "
                             "%%20. Send a plus sign as %%2B.");
    /* Some clients sign the path as they send it. Both forms name the same object. */
    return verify_with_path(out, request, request->raw_path, tail, claim->signature) ||
           error_code(err, ERR_BAD_SIGNATURE);
}

bool sigv4_verify(const struct http_request *request, const struct credentials *credentials,
                  const char *service, uint64_t now_ms, struct signature_chain *out,
                  struct error *err) {
    struct claim claim;
    if (!claim_read(request, service, now_ms, &claim, err))
        return false;
    if (!slice_is(claim.access_key, credentials->access_key))
        return error_code(err, ERR_BAD_ACCESS_KEY);
    return sigv4_verify_claim(request, &claim, credentials->secret_key, out, err);
}

bool sigv4_verify_chunk(struct signature_chain *chain, const struct checksum *sha256,
                        struct slice signature, struct error *err) {
    struct sha256_text digest;
    hex_write(sha256->bytes, SHA256_DIGEST_LENGTH, digest.text);
    g_autofree char *subject =
        g_strjoin("\n", sha256_hex(&chain->last).text, EMPTY_SHA256, digest.text, NULL);
    return verify(chain, SIGV4_ALGORITHM "-PAYLOAD", subject, signature) ||
           error_explain(err, ERR_BAD_SIGNATURE, "The signature of a chunk is wrong.");
}

bool sigv4_verify_trailers(struct signature_chain *chain, struct slice trailers,
                           struct slice signature, struct error *err) {
    struct sha256 digest = sha256_of(trailers);
    g_autofree char *subject =
        g_strjoin("\n", sha256_hex(&chain->last).text, sha256_hex(&digest).text, NULL);
    return verify(chain, SIGV4_ALGORITHM "-TRAILER", subject, signature) ||
           error_explain(err, ERR_BAD_SIGNATURE, "The signature of the trailer is wrong.");
}

bool sigv4_verify_policy(struct slice policy, struct slice scope, const char *secret_key,
                         struct slice signature, struct error *err) {
    struct sha256 key = derive_key(secret_key, scope);
    struct sha256 expected = hmac_sha256(&key, policy);
    struct sha256 given;
    return (hex_decode(signature, given.bytes, sizeof given.bytes) &&
            CRYPTO_memcmp(given.bytes, expected.bytes, sizeof given.bytes) == 0) ||
           error_code(err, ERR_BAD_SIGNATURE);
}

static void add_header(struct http_request *request, const char *name, const char *value,
                       struct arena *arena) {
    struct field field = {slice_of(name), arena_copy(arena, slice_of(value))};
    g_array_append_val(request->headers, field);
}

static struct slice join_names(const GArray *headers, struct arena *arena) {
    GString *names = g_string_new(NULL);
    for (size_t i = 0; i < headers->len; i++)
        g_string_append_printf(names, "%s%s", i ? ";" : "", field_at(headers, i)->name.ptr);
    return arena_take(arena, names);
}

void sigv4_sign(struct http_request *request, const struct credentials *credentials,
                struct slice region, const char *payload_hash, uint64_t now_ms,
                struct arena *arena) {
    struct signature_chain chain = {.signed_at = date_basic(now_ms)};
    chain.scope = slice_of(
        arena_printf(arena, "%.8s/%.*s/s3/aws4_request", chain.signed_at.text, SLICE_ARGS(region)));
    chain.key = derive_key_cached(credentials->secret_key, chain.scope);
    add_header(request, "x-amz-content-sha256", payload_hash, arena);
    add_header(request, "x-amz-date", chain.signed_at.text, arena);
    g_array_sort(request->headers, field_compare);

    struct claim claim = {.signed_headers = join_names(request->headers, arena),
                          .payload_hash = slice_of(payload_hash)};
    g_autoptr(GString) tail = g_string_new(NULL);
    struct error impossible;
    bool signs_all = append_tail(tail, request, &claim, &impossible);
    g_assert(signs_all);
    struct sha256_text hash = hash_request(request, escape(arena, request->path, "/"), tail);
    struct sha256 signature = signature_of(&chain, SIGV4_ALGORITHM, hash.text);
    add_header(request, "authorization",
               arena_printf(arena,
                            SIGV4_ALGORITHM " Credential=%s/%s, SignedHeaders=%s, Signature=%s",
                            credentials->access_key, chain.scope.ptr, claim.signed_headers.ptr,
                            sha256_hex(&signature).text),
               arena);
}
