#include "keys/schema/version_id.h"

#include <inttypes.h>

#include "keys/schema/hlc.h"
#include "src/base/codec.h"
#include "src/base/hash/checksum.h"

struct version_text version_id_text(struct version_id id) {
    struct version_text out = {"null"};
    if (id.foreign[0])
        g_strlcpy(out.text, id.foreign, sizeof out.text);
    else if (id.nonce)
        g_snprintf(out.text, sizeof out.text, "%016" PRIx64 "%016" PRIx64, id.sequence, id.nonce);
    return out;
}

static bool parse_place(struct slice text, struct version_id *out) {
    enum {
        DIGITS = 16
    };
    *out = (struct version_id){0};
    return slice_to_number(slice_head(text, DIGITS), 16, &out->sequence) &&
           slice_to_number(slice_skip(text, DIGITS), 16, &out->nonce) &&
           slice_is(text, version_id_text(*out).text);
}

bool version_id_parse(struct slice text, struct version_id *out) {
    return parse_place(text, out) || version_id_adopt(text, 0, out);
}

static bool is_foreign_id(struct slice text) {
    for (size_t i = 0; i < text.len; i++)
        if (!g_ascii_isalnum(text.ptr[i]) && !(text.ptr[i] && strchr("+-./=_~", text.ptr[i])))
            return false;
    return text.len >= FOREIGN_ID_BYTES_MIN && text.len <= FOREIGN_ID_BYTES_MAX;
}

bool version_id_adopt(struct slice text, uint64_t sequence, struct version_id *out) {
    *out = (struct version_id){.sequence = sequence};
    if (!is_foreign_id(text))
        return slice_is(text, "null");
    /* The nonce follows from the text, so that two stores give the version the same place. */
    struct sha256 digest = sha256_of(text);
    out->nonce = cursor_fixed(&(struct cursor){.rest = sha256_slice(&digest)}, 8) | 1;
    memcpy(out->foreign, text.ptr, text.len);
    return true;
}

struct version_id version_id_place(const struct version_id *id) {
    return (struct version_id){.sequence = id->sequence, .nonce = id->nonce};
}

bool version_id_equal(const struct version_id *a, const struct version_id *b) {
    if (a->foreign[0] || b->foreign[0])
        return g_str_equal(version_id_text(*a).text, version_id_text(*b).text);
    return a->nonce == b->nonce && (!a->nonce || a->sequence == b->sequence);
}

bool version_id_is_later(const struct version_id *a, const struct version_id *b) {
    return a->sequence != b->sequence ? a->sequence > b->sequence : a->nonce < b->nonce;
}

uint64_t version_sequence_at(uint64_t unix_ms) {
    return hlc_of_ms(unix_ms) | 1 << (HLC_COUNTER_BITS - 1);
}
