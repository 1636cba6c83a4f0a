/* Tokens, key sets and the URLs of providers, without I/O. JSON is written with ' for ". */
#include <jose/jose.h>

#include "keys/schema/name_list.h"
#include "src/iam/oidc/claims.h"
#include "src/iam/oidc/key_set.h"
#include "tests/unit/support/unit.h"

#define NOW_MS (1000 * SECOND_MS)
#define URL "https://id.test/a"
#define HEADER "{'alg':'ES256','kid':'k'}"
#define CLAIMS "{'iss':'" URL "','sub':'job','aud':'talus','exp':1001}"

static json_t *kept(json_t *json) {
    ck_assert_ptr_nonnull(json);
    arena_on_release(&scratch, (GDestroyNotify)json_decref, json);
    return json;
}

static const char *quoted(const char *text) {
    return g_strdelimit((char *)arena_copy(&scratch, slice_of(text)).ptr, "'", '"');
}

/* A member that is null in `changes` is removed. */
static json_t *changed(json_t *object, const char *changes) {
    json_t *members = kept(json_loads(quoted(changes), 0, NULL));
    const char *name;
    json_t *value;
    json_object_foreach(members, name, value) {
        if (json_is_null(value))
            json_object_del(object, name);
        else
            json_object_set(object, name, value);
    }
    return object;
}

static const char *claims_with(const char *changes) {
    g_autofree char *text = json_dumps(changed(changed(kept(json_object()), CLAIMS), changes), 0);
    return arena_printf(&scratch, "%s", text);
}

static const char *encoded(const char *text) {
    return json_string_value(kept(jose_b64_enc(quoted(text), strlen(text))));
}

static json_t *new_key(const char *algorithm) {
    json_t *key = kept(json_pack("{ss}", "alg", algorithm));
    ck_assert(jose_jwk_gen(NULL, key));
    return changed(key, "{'kid':'k','alg':null,'key_ops':null}");
}

static json_t *public_part(const json_t *key) {
    json_t *copy = kept(json_deep_copy(key));
    ck_assert(jose_jwk_pub(NULL, copy));
    return copy;
}

static const char *sign(const char *header, const char *claims, const json_t *key) {
    json_t *jws = kept(json_pack("{ss}", "payload", encoded(claims)));
    json_t *signature = kept(json_pack("{ss}", "protected", encoded(header)));
    ck_assert(jose_jws_sig(NULL, jws, signature, key));
    return arena_printf(&scratch, "%s.%s.%s", encoded(header), encoded(claims),
                        json_string_value(json_object_get(jws, "signature")));
}

static json_t *set_of(json_t *published) {
    json_t *keys = NULL;
    assert_ok(key_set_read(kept(json_pack("{s[O]}", "keys", published)), &keys, &problem));
    return kept(keys);
}

static bool verify(const char *token, const json_t *keys, struct web_token *out) {
    struct slice one_id = name_list_set(&scratch, NO_SLICE, SLICE("talus"), true);
    struct issuer issuer = {SLICE(URL),
                            .client_ids = name_list_set(&scratch, one_id, SLICE("app"), true)};
    struct jwt jwt;
    return jwt_parse(slice_of(token), &scratch, &jwt, &problem) &&
           key_set_verify(keys, &jwt, &problem) &&
           claims_check(jwt.claims, &issuer, NOW_MS, out, &problem);
}

static void assert_accepted(const char *token, const json_t *keys, const char *audience) {
    struct web_token verified;
    assert_ok(verify(token, keys, &verified));
    assert_same_bytes(verified.subject, SLICE("job"));
    assert_same_bytes(verified.audience, slice_of(audience));
}

static void assert_refused(const char *token, const json_t *keys, const char *cause) {
    struct web_token verified;
    assert_fails(verify(token, keys, &verified),
                 g_str_equal(cause, "expired") ? ERR_EXPIRED_WEB_TOKEN : ERR_BAD_WEB_TOKEN);
    ck_assert_msg(strstr(error_message(&problem), cause), "%s: %s", cause, problem.cause);
}

TEST(each_algorithm_verifies_and_notices_other_claims) {
    static const char *const names[] = {"RS256", "RS384", "RS512", "PS256", "PS384",
                                        "PS512", "ES256", "ES384", "ES512"};
    json_t *rsa_key = new_key("RS256");
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        json_t *key = names[i][0] == 'E' ? new_key(names[i]) : rsa_key;
        const char *header = arena_printf(&scratch, "{'alg':'%s'}", names[i]);
        const char *token = sign(header, CLAIMS, key);
        assert_accepted(token, set_of(public_part(key)), "talus");
        const char *forged =
            arena_printf(&scratch, "%s.%s%s", encoded(header),
                         encoded(claims_with("{'sub':'root'}")), strrchr(token, '.'));
        assert_refused(forged, set_of(public_part(key)), "signature is wrong");
    }
}

static const struct {
    const char *changes;
    const char *audience;
} good_claims[] = {
    {"{'aud':['other','app']}", "app"},
    {"{'aud':'other','azp':'app'}", "app"},
    {"{'iss':'" URL "/'}", "talus"},
    {"{'exp':1000.5,'nbf':1060,'iat':1060}", "talus"},
};

TEST_EACH(a_good_token_is_accepted, good_claims) {
    json_t *key = new_key("ES256");
    const char *token = sign(HEADER, claims_with(good_claims[_i].changes), key);
    assert_accepted(arena_printf(&scratch, "%s\r\n", token), set_of(public_part(key)),
                    good_claims[_i].audience);
}

static const struct {
    const char *changes;
    const char *cause;
} bad_claims[] = {
    {"{'iss':null}", "(iss)"},
    {"{'iss':'" URL "b'}", "(iss)"},
    {"{'iss':'" URL "//'}", "(iss)"},
    {"{'iss':'http://id.test/a'}", "(iss)"},
    {"{'sub':null}", "(sub)"},
    {"{'sub':''}", "(sub)"},
    {"{'sub':7}", "(sub)"},
    {"{'sub':'a\\nb'}", "(sub)"},
    {"{'aud':null}", "(aud)"},
    {"{'aud':null,'azp':'talus'}", "(aud)"},
    {"{'aud':[]}", "(aud)"},
    {"{'aud':['talus',7]}", "(aud)"},
    {"{'aud':'Talus'}", "(aud)"},
    {"{'aud':['tal','talus2']}", "(aud)"},
    {"{'azp':'other'}", "(azp)"},
    {"{'azp':['talus']}", "(azp)"},
    {"{'exp':null}", "(exp)"},
    {"{'exp':'1001'}", "(exp)"},
    {"{'exp':1000}", "expired"},
    {"{'exp':-1}", "expired"},
    {"{'nbf':1061}", "its nbf"},
    {"{'iat':1061}", "its iat"},
    {"{'nbf':'0'}", "nbf is not a number"},
};

TEST_EACH(a_signed_token_with_bad_claims_is_refused, bad_claims) {
    json_t *key = new_key("ES256");
    assert_refused(sign(HEADER, claims_with(bad_claims[_i].changes), key), set_of(public_part(key)),
                   bad_claims[_i].cause);
}

static const struct {
    const char *header;
    const char *claims;
    const char *ending;
    const char *cause;
} bad_forms[] = {
    {"{'alg':'none'}", CLAIMS, ".", "algorithm is not"},
    {"{'alg':'HS256','kid':'k'}", CLAIMS, ".AAAA", "algorithm is not"},
    {"{'alg':'es256'}", CLAIMS, ".AAAA", "algorithm is not"},
    {"{'kid':'k'}", CLAIMS, ".AAAA", "algorithm is not"},
    {"{'alg':'RS256','kid':'k'}", CLAIMS, ".AAAA", "not for the token's algorithm"},
    {"{'alg':'ES256','crit':['b64'],'b64':false}", CLAIMS, ".AAAA", "critical"},
    {"{'alg':'ES256','kid':7}", CLAIMS, ".AAAA", "key id is not a string"},
    {"{'alg':'ES256','kid':'other'}", CLAIMS, ".AAAA", "no signing key"},
    {"{'alg':'none','alg':'ES256'}", CLAIMS, ".AAAA", "each name once"},
    {HEADER, "{'sub':'a','sub':'b'}", ".AAAA", "each name once"},
    {HEADER, "{'sub':'job\\u0000x'}", ".AAAA", "JSON objects"},
    {HEADER, "[]", ".AAAA", "JSON objects"},
    {"", CLAIMS, ".AAAA", "JSON objects"},
    {HEADER, CLAIMS, "", "three parts"},
    {HEADER, CLAIMS, ".AAAA.AAAA.AAAA", "three parts"},
    {HEADER, CLAIMS, ".AA==", "three parts"},
    {HEADER, CLAIMS, ".AAAAA", "three parts"},
    {HEADER, CLAIMS, ".", "signature is wrong"},
    /* Both of ECDSA's numbers are zero. */
    {HEADER, CLAIMS,
     ".AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA",
     "signature is wrong"},
};

TEST_EACH(a_malformed_token_is_refused, bad_forms) {
    const char *token = arena_printf(&scratch, "%s.%s%s", encoded(bad_forms[_i].header),
                                     encoded(bad_forms[_i].claims), bad_forms[_i].ending);
    assert_refused(token, set_of(public_part(new_key("ES256"))), bad_forms[_i].cause);
}

TEST(a_token_and_its_subject_have_limits) {
    json_t *key = new_key("ES256");
    json_t *keys = set_of(public_part(key));
    assert_refused(arena_printf(&scratch, "%0*d", WEB_TOKEN_BYTES_MAX, 0), keys, "three parts");
    assert_refused(arena_printf(&scratch, "%0*d", WEB_TOKEN_BYTES_MAX + 1, 0), keys, "at most");
    const char *subject = arena_printf(&scratch, "{'sub':'%0*d'}", CLAIMS_SUBJECT_BYTES_MAX + 1, 0);
    assert_refused(sign(HEADER, claims_with(subject), key), keys, "(sub)");
}

TEST(a_key_in_the_header_counts_for_nothing) {
    json_t *own = new_key("ES256");
    g_autofree char *text = json_dumps(public_part(own), 0);
    const char *header = arena_printf(&scratch, "{'alg':'ES256','kid':'k','jwk':%s}", text);
    assert_refused(sign(header, CLAIMS, own), set_of(public_part(new_key("ES256"))),
                   "signature is wrong");
}

TEST(an_algorithm_needs_its_own_curve) {
    json_t *key = new_key("ES256");
    const char *token =
        arena_printf(&scratch, "%s.%s.AAAA", encoded("{'alg':'ES384'}"), encoded(CLAIMS));
    assert_refused(token, set_of(public_part(key)), "not for the token's algorithm");
}

static const struct {
    const char *changes;
    const char *cause;
} unfit_keys[] = {
    {"{'use':'enc'}", "no signing key"},
    {"{'use':'enc','key_ops':['verify']}", "no signing key"},
    {"{'key_ops':['encrypt']}", "no signing key"},
    {"{'kty':'oct','k':'AAAA'}", "no signing key"},
    {"{'d':'AAAA'}", "no signing key"},
    {"{'x':'AAAA'}", "no signing key"},
    {"{'y':null}", "no signing key"},
    {"{'crv':'secp256k1'}", "no signing key"},
    {"{'alg':'ECDH-ES'}", "not for the token's algorithm"},
};

TEST_EACH(an_unfit_key_verifies_nothing, unfit_keys) {
    json_t *key = new_key("ES256");
    assert_refused(sign(HEADER, CLAIMS, key),
                   set_of(changed(public_part(key), unfit_keys[_i].changes)), unfit_keys[_i].cause);
}

static json_t *rsa_key_of(size_t bits, const char *exponent) {
    size_t len = (bits + 7) / 8;
    uint8_t *modulus = memset(arena_alloc(&scratch, len), 0xff, len);
    modulus[0] >>= 8 * len - bits;
    return kept(
        json_pack("{ss so ss}", "kty", "RSA", "n", jose_b64_enc(modulus, len), "e", exponent));
}

TEST(a_weak_or_huge_rsa_key_is_left_out) {
    ck_assert_uint_eq(json_array_size(set_of(rsa_key_of(2048, "AQAB"))), 1);
    ck_assert_uint_eq(json_array_size(set_of(rsa_key_of(8192, "AQAB"))), 1);
    ck_assert_uint_eq(json_array_size(set_of(rsa_key_of(2047, "AQAB"))), 0);
    ck_assert_uint_eq(json_array_size(set_of(rsa_key_of(8193, "AQAB"))), 0);
    ck_assert_uint_eq(json_array_size(set_of(rsa_key_of(2048, "AQ"))), 0);
}

TEST(a_key_set_is_a_short_list) {
    json_t *keys = NULL;
    json_t *list = kept(json_array());
    for (size_t i = 0; i <= KEY_SET_KEYS_MAX; i++)
        json_array_append(list, json_null());
    assert_fails(key_set_read(list, &keys, &problem), ERR_PROVIDER_FAILS);
    assert_fails(key_set_read(kept(json_pack("{sO}", "keys", list)), &keys, &problem),
                 ERR_PROVIDER_FAILS);
}

static const struct {
    const char *url;
    bool is_valid;
} urls[] = {
    {"https://id.test", true},
    {"https://id.test:6443/a/b/", true},
    {"http://127.0.0.1:8080", true},
    {"http://localhost/a", true},
    {"http://[::1]:80", true},
    {"", false},
    {"id.test", false},
    {"https://", false},
    {"https:///a", false},
    {"file:///a", false},
    {"http://id.test", false},
    {"http://127.0.0.1.id.test", false},
    {"http://localhost.id.test", false},
    {"http://127.0.0.1@id.test", false},
    {"http://127.0.0.1\\@id.test", false},
    {"https://ann@id.test", false},
    {"https://id.test?a", false},
    {"https://id.test#a", false},
    {"https://id.test/a b", false},
    {"https://id.test:65536", false},
};

TEST_EACH(an_issuer_has_https_unless_it_is_on_loopback, urls) {
    ck_assert_msg(issuer_check_url(slice_of(urls[_i].url), &problem) == urls[_i].is_valid, "%s",
                  urls[_i].url);
    ck_assert(urls[_i].is_valid || problem.code == ERR_VALIDATION);
}
