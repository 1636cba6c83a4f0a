#include "scripts/bench/signer.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "scripts/bench/content.h"

#define SCOPE "us-east-1/s3/aws4_request"
#define SIGNED_HEADERS "host;x-amz-content-sha256;x-amz-date"

enum {
    DIGEST = 32,
    BLOCK = 64,
};

static void write_hex(const unsigned char *digest, char *out) {
    for (int i = 0; i < DIGEST; i++) {
        *out++ = "0123456789abcdef"[digest[i] >> 4];
        *out++ = "0123456789abcdef"[digest[i] & 15];
    }
    *out = 0;
}

static void hash_with_pad(const unsigned char *key, unsigned char pad, const void *bytes,
                          size_t len, unsigned char *out) {
    unsigned char block[BLOCK];
    for (int i = 0; i < BLOCK; i++)
        block[i] = (i < DIGEST ? key[i] : 0) ^ pad;
    SHA256_CTX sha;
    SHA256_Init(&sha);
    SHA256_Update(&sha, block, BLOCK);
    SHA256_Update(&sha, bytes, len);
    SHA256_Final(out, &sha);
}

/* HMAC over the plain digest calls: OpenSSL 3's one-shot HMAC costs more than the request. */
static void sign(const unsigned char *key, const char *text, unsigned char *out) {
    unsigned char inner[DIGEST];
    hash_with_pad(key, 0x36, text, strlen(text), inner);
    hash_with_pad(key, 0x5c, inner, DIGEST, out);
}

struct payload_hash signer_hash_payload(uint64_t object, uint64_t size) {
    SHA256_CTX sha;
    SHA256_Init(&sha);
    for (uint64_t offset = 0; offset < size; offset += WINDOW) {
        size_t len = size - offset < WINDOW ? size - offset : WINDOW;
        SHA256_Update(&sha, content_at(object, offset, len), len);
    }
    unsigned char digest[DIGEST];
    SHA256_Final(digest, &sha);
    struct payload_hash hash;
    write_hex(digest, hash.hex);
    return hash;
}

void signer_init(struct signer *signer, int port, const char *access_key, const char *secret_key) {
    signer->port = port;
    signer->access_key = access_key;
    time_t now = time(NULL);
    strftime(signer->date, sizeof signer->date, "%Y%m%dT%H%M%SZ", gmtime(&now));
    char secret[256];
    int len = snprintf(secret, sizeof secret, "AWS4%.200s", secret_key);
    HMAC(EVP_sha256(), secret, len, (unsigned char *)signer->date, 8, signer->key, NULL);
    sign(signer->key, "us-east-1", signer->key);
    sign(signer->key, "s3", signer->key);
    sign(signer->key, "aws4_request", signer->key);
}

size_t signer_write_head(const struct signer *signer, const char *method, const char *path,
                         const char *query, const char *headers, const char *payload_hash,
                         char *out) {
    char text[1024];
    char hex[2 * DIGEST + 1];
    unsigned char digest[DIGEST];
    int len = snprintf(text, sizeof text,
                       "%s\n%s\n%s\nhost:127.0.0.1:%d\nx-amz-content-sha256:%s\n"
                       "x-amz-date:%s\n\n" SIGNED_HEADERS "\n%s",
                       method, path, query, signer->port, payload_hash, signer->date, payload_hash);
    SHA256_CTX sha;
    SHA256_Init(&sha);
    SHA256_Update(&sha, text, (size_t)len);
    SHA256_Final(digest, &sha);
    write_hex(digest, hex);
    sprintf(text, "AWS4-HMAC-SHA256\n%s\n%.8s/" SCOPE "\n%s", signer->date, signer->date, hex);
    sign(signer->key, text, digest);
    write_hex(digest, hex);
    return (size_t)sprintf(out,
                           "%s %s%s%s HTTP/1.1\r\nHost: 127.0.0.1:%d\r\n%sx-amz-date: %s\r\n"
                           "x-amz-content-sha256: %s\r\n"
                           "Authorization: AWS4-HMAC-SHA256 Credential=%.128s/%.8s/" SCOPE
                           ", SignedHeaders=" SIGNED_HEADERS ", Signature=%s\r\n\r\n",
                           method, path, *query ? "?" : "", query, signer->port, headers,
                           signer->date, payload_hash, signer->access_key, signer->date, hex);
}
