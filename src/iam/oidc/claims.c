#include "src/iam/oidc/claims.h"

#include "keys/schema/name_list.h"
#include "src/iam/oidc/provider_url.h"

/* Jansson refuses a string with a NUL, so none is cut short here. */
static struct slice text_of(const json_t *value) {
    return slice_of(json_string_value(value));
}

bool claims_read_issuer(const json_t *claims, struct slice *url, struct error *err) {
    *url = text_of(json_object_get(claims, "iss"));
    if (!url->len || url->len > ISSUER_URL_BYTES_MAX)
        return error_explain(err, ERR_BAD_WEB_TOKEN,
                             "The token needs an issuer (iss) of 1 to %d bytes.",
                             ISSUER_URL_BYTES_MAX);
    return true;
}

static bool check_issuer(const json_t *claims, const struct issuer *issuer, struct error *err) {
    struct slice url;
    if (!claims_read_issuer(claims, &url, err))
        return false;
    if (!provider_url_equal(url, issuer->url))
        return error_explain(err, ERR_BAD_WEB_TOKEN,
                             "The token's issuer (iss) is not the provider's URL.");
    return true;
}

static bool read_subject(const json_t *claims, struct slice *out, struct error *err) {
    *out = text_of(json_object_get(claims, "sub"));
    bool is_valid = out->len > 0 && out->len <= CLAIMS_SUBJECT_BYTES_MAX;
    for (size_t i = 0; i < out->len && is_valid; i++)
        is_valid = !g_ascii_iscntrl(out->ptr[i]);
    if (!is_valid)
        return error_explain(err, ERR_BAD_WEB_TOKEN,
                             "The token needs a subject (sub) of 1 to %d printable bytes.",
                             CLAIMS_SUBJECT_BYTES_MAX);
    return true;
}

static size_t count_audiences(const json_t *audiences) {
    return json_is_array(audiences) ? json_array_size(audiences) : audiences != NULL;
}

static struct slice audience_at(const json_t *audiences, size_t position) {
    return text_of(json_is_array(audiences) ? json_array_get(audiences, position) : audiences);
}

static bool are_audiences(const json_t *audiences) {
    for (size_t i = 0; i < count_audiences(audiences); i++)
        if (!audience_at(audiences, i).len)
            return false;
    return count_audiences(audiences) > 0;
}

static bool match_audience(const json_t *claims, struct slice client_ids, struct slice *out,
                           struct error *err) {
    const json_t *audiences = json_object_get(claims, "aud");
    if (!are_audiences(audiences))
        return error_explain(err, ERR_BAD_WEB_TOKEN,
                             "The token needs an audience (aud): a string, or a list of them.");

    /* As at AWS, the party that the token was issued to takes the place of its audience. */
    const json_t *party = json_object_get(claims, "azp");
    if (party) {
        *out = text_of(party);
        if (!out->len || !name_list_has(client_ids, *out))
            return error_explain(
                err, ERR_BAD_WEB_TOKEN,
                "The token's authorized party (azp) is not a client id of the provider.");
        return true;
    }
    for (size_t i = 0; i < count_audiences(audiences); i++) {
        *out = audience_at(audiences, i);
        if (name_list_has(client_ids, *out))
            return true;
    }
    return error_explain(err, ERR_BAD_WEB_TOKEN,
                         "The token's audience (aud) is not a client id of the provider.");
}

static bool check_begun(const json_t *claims, const char *name, double now_seconds,
                        struct error *err) {
    const json_t *start = json_object_get(claims, name);
    if (start && !json_is_number(start))
        return error_explain(err, ERR_BAD_WEB_TOKEN, "The token's %s is not a number.", name);
    if (start && json_number_value(start) > now_seconds + CLAIMS_LEEWAY_SECONDS)
        return error_explain(err, ERR_BAD_WEB_TOKEN,
                             "The token is not valid yet: its %s is over %d seconds ahead.", name,
                             CLAIMS_LEEWAY_SECONDS);
    return true;
}

static bool check_times(const json_t *claims, uint64_t now_ms, struct error *err) {
    double now_seconds = (double)now_ms / SECOND_MS;
    const json_t *expiry = json_object_get(claims, "exp");
    if (!json_is_number(expiry))
        return error_explain(err, ERR_BAD_WEB_TOKEN,
                             "The token needs an expiry (exp) that is a number.");
    if (now_seconds >= json_number_value(expiry))
        return error_code(err, ERR_EXPIRED_WEB_TOKEN);
    return check_begun(claims, "nbf", now_seconds, err) &&
           check_begun(claims, "iat", now_seconds, err);
}

bool claims_check(json_t *claims, const struct issuer *issuer, uint64_t now_ms,
                  struct web_token *out, struct error *err) {
    out->claims = claims;
    return check_issuer(claims, issuer, err) && read_subject(claims, &out->subject, err) &&
           match_audience(claims, issuer->client_ids, &out->audience, err) &&
           check_times(claims, now_ms, err);
}
