#include "src/object/version/conditions.h"

#include "src/base/text.h"

struct etag etag_of(const struct fingerprint *fingerprint) {
    g_assert(fingerprint->md5.kind != CHECKSUM_SEALED_MD5);
    struct etag etag = {"\""};
    hex_write(fingerprint->md5.bytes, MD5_DIGEST_LENGTH, etag.text + 1);
    size_t len = 1 + 2 * MD5_DIGEST_LENGTH;
    if (fingerprint->md5_parts)
        len += (size_t)g_snprintf(etag.text + len, sizeof etag.text - len, "-%u",
                                  fingerprint->md5_parts);
    etag.text[len] = '"';
    return etag;
}

static struct slice unquote(struct slice text) {
    if (text.len < 2 || text.ptr[0] != '"' || text.ptr[text.len - 1] != '"')
        return text;
    return slice_at(text.ptr + 1, text.len - 2);
}

bool etag_matches(const struct fingerprint *fingerprint, struct slice text) {
    struct etag etag = etag_of(fingerprint);
    etag.text[strlen(etag.text) - 1] = '\0';
    return slice_is_any_case(unquote(slice_trim(text)), etag.text + 1);
}

static bool list_matches(struct slice list, const struct manifest *manifest, bool weak_counts) {
    while (list.ptr) {
        struct slice item = slice_trim(slice_split(&list, ','));
        if (weak_counts)
            slice_take_prefix(&item, "W/");
        if (slice_is(item, "*") || etag_matches(&manifest->fingerprint, item))
            return true;
    }
    return false;
}

static bool names_etag(struct slice list) {
    return list.ptr && !slice_is(list, "*");
}

bool conditions_name_etag(const struct conditions *conditions) {
    return names_etag(conditions->if_match) || names_etag(conditions->if_none_match);
}

bool conditions_test_metadata(const struct conditions *conditions) {
    return conditions_name_etag(conditions) || conditions->if_modified_since.given ||
           conditions->if_unmodified_since.given || conditions->if_modified_at.given ||
           conditions->has_size;
}

/* HTTP dates have whole seconds. */
static bool modified_after(const struct manifest *manifest, struct since since) {
    return manifest->modified_ms / 1000 > since.unix_ms / 1000;
}

/* As in RFC 9110, a condition on the ETag overrides its counterpart on the date. */
enum condition_result conditions_evaluate(const struct conditions *conditions,
                                          const struct manifest *manifest) {
    const struct since *at = &conditions->if_modified_at;
    if ((conditions->has_size && conditions->if_size != manifest->size) ||
        (at->given && at->unix_ms / 1000 != manifest->modified_ms / 1000))
        return CONDITIONS_FAIL;
    if (conditions->if_match.ptr) {
        if (!list_matches(conditions->if_match, manifest, false))
            return CONDITIONS_FAIL;
    } else if (conditions->if_unmodified_since.given &&
               modified_after(manifest, conditions->if_unmodified_since)) {
        return CONDITIONS_FAIL;
    }
    if (conditions->if_none_match.ptr) {
        if (list_matches(conditions->if_none_match, manifest, true))
            return CONDITIONS_NOT_MODIFIED;
    } else if (conditions->if_modified_since.given &&
               !modified_after(manifest, conditions->if_modified_since)) {
        return CONDITIONS_NOT_MODIFIED;
    }
    return CONDITIONS_HOLD;
}

bool conditions_require(const struct conditions *conditions, const struct manifest *manifest,
                        struct error *err) {
    if (!manifest && conditions->if_match.ptr)
        return error_code(err, ERR_NO_SUCH_KEY);
    if (manifest && conditions_evaluate(conditions, manifest) != CONDITIONS_HOLD)
        return error_code(err, ERR_PRECONDITION);
    return true;
}
