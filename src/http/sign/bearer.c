#include "src/http/sign/bearer.h"

#include <openssl/crypto.h>

#include "src/base/hash/checksum.h"

bool bearer_hash(struct slice token, struct arena *arena, struct slice *out, struct error *err) {
    bool is_valid = token.len > 0 && token.len <= TOKEN_BYTES_MAX;
    for (size_t i = 0; i < token.len && is_valid; i++)
        is_valid = g_ascii_isgraph(token.ptr[i]);
    struct sha256 hash = sha256_of(token);
    *out = arena_copy(arena, sha256_slice(&hash));
    return is_valid ||
           error_explain(err, ERR_INVALID_ARGUMENT,
                         "A token has 1 to %d ASCII characters, and no blank.", TOKEN_BYTES_MAX);
}

struct slice bearer_token(const struct http_request *request) {
    struct slice rest = http_header(request, "authorization");
    return slice_is_any_case(slice_split(&rest, ' '), "Bearer") ? slice_trim(rest) : NO_SLICE;
}

bool bearer_require(const struct http_request *request, struct slice token_hash,
                    struct error *err) {
    struct sha256 hash = sha256_of(bearer_token(request));
    return (token_hash.len == sizeof hash &&
            CRYPTO_memcmp(&hash, token_hash.ptr, sizeof hash) == 0) ||
           error_code(err, ERR_BAD_TOKEN);
}
