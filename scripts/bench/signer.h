/* signer.h: the load generator's SigV4, with one date for the whole run. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct signer {
    int port; /* On 127.0.0.1. */
    const char *access_key;
    char date[sizeof "20260102T030405Z"];
    unsigned char key[32];
};

struct payload_hash {
    char hex[65];
};

/* Of that object's content. */
struct payload_hash signer_hash_payload(uint64_t object, uint64_t size);
void signer_init(struct signer *signer, int port, const char *access_key, const char *secret_key);
/* Writes a request up to its body, and returns the length. `headers` are whole lines. */
size_t signer_write_head(const struct signer *signer, const char *method, const char *path,
                         const char *query, const char *headers, const char *payload_hash,
                         char *out);
