/* request.h: an S3 request as its handler sees it, and the arguments that many share. */
#pragma once

#include "s3api/checksums.h"
#include "src/object/put.h"
#include "src/object/reader.h"
#include "src/object/upload.h"

enum {
    KEY_BYTES_MAX = 1024,
    PAGE_ENTRIES_MAX = 1000,
};

struct request {
    struct exchange *exchange;
    struct http_request *http;
    struct arena *arena;
    const struct objects *objects;
    const struct route *route; /* NULL if there is none for this request. */
    struct slice user;
    struct object_name name; /* The parts that the request does not name are empty. */

    struct payload payload;
    struct body_checks checks;
    struct fingerprint fingerprint; /* Of the body, once it is whole. */
    /* The body goes into one of these two, or else nowhere. */
    struct attempt *attempt;
    GString *document;
    struct lease lease; /* For the document, or for a long listing. */

    /* What a handler keeps between its calls. */
    struct conditions conditions;
    struct slice stored_headers;
    struct reader *reader;
    struct slice unsent; /* Of the reader's last piece. */
};

/* Lets go of all that it holds, and may be called again. */
void request_release(struct request *request);

/* A header with an empty value counts as absent. */
struct slice request_header(const struct request *request, const char *name);
/* `fallback` is for a parameter that is absent or empty. */
MUST_USE bool request_number(const struct request *request, const char *name, uint64_t fallback,
                             uint64_t *out, struct error *err);
/* A parameter such as max-keys, lowered to PAGE_ENTRIES_MAX. */
MUST_USE bool request_page_size(const struct request *request, const char *name, uint64_t *out,
                                struct error *err);
MUST_USE bool request_part_number(const struct request *request, uint16_t *out, struct error *err);
MUST_USE bool request_upload(const struct request *request, struct upload_name *out,
                             struct error *err);
/* `prefix` is "" for the target's, or "x-amz-copy-source-". A read ignores a malformed date, as
 * HTTP demands; a write refuses it. */
MUST_USE bool request_conditions(const struct request *request, const char *prefix,
                                 struct conditions *out, struct error *err);

MUST_USE bool check_key(struct slice key, struct error *err);
/* Objects have one version, whose id is "null". Accepts an absent id. */
MUST_USE bool check_version_id(struct slice id, struct error *err);

/* Sets the status, and starts the body, which is returned. */
GString *reply_xml(struct request *request, const char *root);
/* Is true, so that it can end a handler. */
bool reply_status(struct request *request, unsigned status);
