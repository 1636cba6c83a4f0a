/* request.h: an S3 request as its handler sees it, and the arguments that many share. */
#pragma once

#include "s3api/core/checksums.h"
#include "src/base/mem/spool.h"
#include "src/iam/users/user.h"
#include "src/object/read/reader.h"
#include "src/object/write/put.h"
#include "src/object/write/upload.h"

enum {
    KEY_BYTES_MAX = 1024,
    PAGE_ENTRIES_MAX = 1000,
};

enum signing {
    SIGNED_NOT,
    SIGNED_IN_HEADER,
    SIGNED_IN_QUERY,
    SIGNED_IN_FORM,
};

struct caller {
    struct slice user; /* The name, or absent if it is anonymous. */
    enum signing signing;
    bool is_v2;
    uint64_t signed_at_ms; /* 0 if the signature does not say. */
    struct principal principal;
};

struct request {
    struct exchange *exchange;
    struct http_request *http;
    struct arena *arena;
    const struct s3_service *service;
    const struct objects *objects;
    const struct route *route; /* NULL if there is none for this request. */
    struct caller caller;
    struct object_name name;   /* The parts that the request does not name are empty. */
    struct version_id version; /* What the name's points at. */
    GString *kept_headers;     /* A pair list, which an error's reply gets too. May be NULL. */

    /* The view is closed while a body arrives. What was found in it stays. */
    struct view view;
    struct bucket bucket;          /* Its name is absent if there is no such bucket. */
    struct head head;              /* For a route that reaches an object. */
    struct upload upload;          /* For a route that reaches an upload. */
    struct authorizer *authorizer; /* See guard.h. */
    struct form *form;             /* See form.h. */

    struct payload payload;
    struct body_checks checks;
    struct fingerprint fingerprint; /* Of the body, once it is whole. */
    /* The body goes into one of these two, or else nowhere. */
    struct attempt *attempt;
    struct spool *spool; /* The document, until it is whole. */
    GString *document;
    struct lease lease; /* For the document, or for a long reply. */

    /* What a handler keeps between its calls. */
    struct conditions conditions;
    struct attributes attributes;
    struct cipher cipher; /* Of the object that is read or written. */
    struct reader *reader;
    struct slice unsent; /* The first piece of a streamed body, until it is sent. */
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
struct cause request_cause(const struct request *request, enum event_kind kind);
struct upload_name request_upload_name(const struct request *request);
/* Whether the client reaches this node over TLS, or is said to. */
bool request_is_secure(const struct request *request);
/* `prefix` is "" for the target's, or "x-amz-copy-source-". A read ignores a malformed date, as
 * HTTP demands; a write refuses it. */
MUST_USE bool request_conditions(const struct request *request, const char *prefix,
                                 struct conditions *out, struct error *err);

MUST_USE bool check_key(struct slice key, struct error *err);
/* Leaves *out NULL for an absent id, and else points it at `room`. */
MUST_USE bool read_version_id(struct slice text, struct version_id *room,
                              const struct version_id **out, struct error *err);

/* As reply_header, but it stays if the request fails later. */
void reply_keep_header(struct request *request, const char *name, struct slice value);
/* Leaves it out in a bucket that has never had versioning. */
void reply_version(struct request *request, const char *name, enum versioning versioning,
                   struct version_id id);
/* Sets the status, and starts the body, which is returned. */
GString *reply_xml(struct request *request, const char *root);
/* Is true, so that it can end a handler. */
bool reply_status(struct request *request, unsigned status);
