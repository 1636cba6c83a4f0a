/* The tokens of OpenID Connect, their claims, and the key sets and URLs of providers. */
#include "keys/schema/name_list.h"
#include "src/iam/oidc/claims.h"
#include "src/iam/oidc/key_set.h"
#include "tests/fuzz/fuzz.h"

#define NOW_MS (1000 * SECOND_MS)
#define CLAIMS \
    "{\"iss\":\"https://" \
    "id.test\",\"sub\":\"job\",\"aud\":[\"a\",\"talus\"],\"exp\":2000,\"nbf\":1.5}"
/* These claims, signed with the first of the keys. */
#define TOKEN \
    "eyJhbGciOiJFUzI1NiIsImtpZCI6ImsifQ.eyJpc3MiOiJodHRwczovL2lkLnRlc3QiLCJzdWIiOiJqb" \
    "2IiLCJhdWQiOlsiYSIsInRhbHVzIl0sImV4cCI6MjAwMCwibmJmIjoxLjV9.gWQepl_wBCNgwRxCENOX" \
    "jVaWVvxwSUfr9mD-GAdObklFqB-KIM56EQKA5_VULr7D7mV5onbnphWKcrhqx8JkzQ"
#define KEYS \
    "{\"keys\":[{\"kid\":\"k\",\"use\":\"sig\",\"alg\":\"ES256\",\"kty\":\"EC\",\"crv\":\"P-" \
    "256\",\"x\":\"W_s-" \
    "t4kMGLKisttNFKbnnWOmy_QtV9IxkvA_9GJbnJ8\",\"y\":\"lvYidUyr6MfXAMDT-uH8C6R7VdLQdivZ3_" \
    "NI6Wq1Y5M\"},{\"kty\":\"RSA\",\"n\":\"AQAB\",\"e\":\"AQAB\",\"key_ops\":[\"verify\"]}]}"

static bool verify(struct slice token, struct slice key_set, struct arena *arena, struct jwt *out) {
    json_auto_t *document = json_loadb(key_set.ptr, key_set.len, 0, NULL);
    json_auto_t *keys = NULL;
    struct error err;
    if (key_set_read(document, &keys, &err) && jwt_parse(token, arena, out, &err) &&
        key_set_verify(keys, out, &err))
        return true;
    fuzz_check_error(&err);
    return false;
}

FUZZ_TARGET(web_token, SAMPLE(TOKEN "\n"), SAMPLE("eyJhbGciOiJub25lIn0.e30.")) {
    struct jwt jwt;
    json_auto_t *signed_claims = json_loads(CLAIMS, 0, NULL);
    if (verify(input, SLICE(KEYS), arena, &jwt))
        g_assert(json_equal(jwt.claims, signed_claims));
    else
        g_assert(!slice_is(slice_trim(input), TOKEN));
}

FUZZ_TARGET(web_keys, SAMPLE(KEYS)) {
    struct jwt jwt;
    bool is_verified = verify(SLICE(TOKEN), input, arena, &jwt);
    g_assert(is_verified || !slice_is(input, KEYS));
}

/* Base64 and the signature would keep the target above from most of these paths. */
FUZZ_TARGET(web_claims, SAMPLE(CLAIMS),
            SAMPLE("{\"iss\":\"http://[::1]:80/a/\",\"azp\":\"talus\"}")) {
    json_auto_t *claims = json_loadb(input.ptr, input.len, JSON_REJECT_DUPLICATES, NULL);
    struct issuer issuer = {.client_ids = name_list_set(arena, NO_SLICE, SLICE("talus"), true)};
    struct web_token token;
    struct error err;
    if (claims_read_issuer(claims, &issuer.url, &err) && issuer_check_url(issuer.url, &err) &&
        claims_check(claims, &issuer, NOW_MS, &token, &err))
        g_assert(slice_is(token.audience, "talus") && token.subject.len);
    else
        fuzz_check_error(&err);
}
