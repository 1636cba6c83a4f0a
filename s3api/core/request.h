/* request.h defines struct request, the state of one S3 request that every handler receives. It
 * also has helpers that read common arguments and start a reply.
 *
 * Threads: A request has no lock. Only the thread that is serving it may use it. */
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
    struct slice user; /* The user's name, or absent for an anonymous caller. */
    enum signing signing;
    bool is_v2;
    uint64_t signed_at_ms; /* 0 if the signature does not say. */
    struct principal principal;
    struct slice access_key;
};

struct request {
    struct exchange *exchange;
    struct http_request *http;
    struct arena *arena;
    const struct s3_service *service;
    const struct objects *objects;
    const struct route *route; /* NULL if no route matches. */
    struct caller caller;
    /* What `objects` tells the audit trail. It is filled in just before the handler of a write. */
    struct actor *actor;
    struct object_name name;   /* The parts that the request does not name are empty. */
    struct version_id version; /* The storage that name.version points at. */
    /* Pair list of headers for the reply, even an error's. May be NULL. */
    GString *kept_headers;

    /* `view` is the request's snapshot of the metadata. It is closed while a body arrives, but the
     * records below that were read from it stay valid. */
    struct read_view view;
    struct bucket bucket;          /* Its name is absent if there is no such bucket. */
    struct head head;              /* Set for a route with AUTHZ_OBJECT. */
    struct upload upload;          /* Set for a route with AUTHZ_UPLOAD. */
    struct authorizer *authorizer; /* See authorizer.h. */
    struct form *form;             /* See form.h. */

    struct payload payload;
    struct body_checks checks;
    struct fingerprint fingerprint; /* Of the body, once it is whole. */
    /* The body goes into `attempt` or into `spool`. If both are NULL, it is discarded. */
    struct attempt *attempt;
    struct replica_body *replica_body; /* Decodes the body on its way there: see replica_body.h. */
    struct spool *spool;               /* The document, until it is whole. */
    GString *document;
    struct lease lease; /* The memory taken for the document or for a long reply. */

    /* The state that an operation keeps between its begin function, its handler and its streamed
     * reply. */
    struct conditions conditions;
    struct attributes attributes;
    struct original *original; /* NULL unless the version is a replica. */
    struct cipher cipher;      /* Of the object that is read or written. */
    struct reader *reader;
    struct slice unsent; /* The first piece of a streamed body, until it is sent. */
};

/* Binds a zeroed request to its exchange, whose service is a struct s3_service. */
void request_init(struct request *request, struct exchange *exchange);
/* Releases everything that the request holds, except kept_headers. It may be called more than
 * once. */
void request_release(struct request *request);

/* A header with an empty value counts as absent. */
struct slice request_header(const struct request *request, const char *name);
/* `fallback` is for a parameter that is absent or empty. */
MUST_USE bool request_number(const struct request *request, const char *name, uint64_t fallback,
                             uint64_t *out, struct error *err);
/* Reads a query parameter such as max-keys, and caps it at PAGE_ENTRIES_MAX. */
MUST_USE bool request_page_size(const struct request *request, const char *name, uint64_t *out,
                                struct error *err);
MUST_USE bool request_part_number(const struct request *request, uint16_t *out, struct error *err);
/* Fills in request->actor from the caller, which a form names only in its body. */
void request_name_actor(struct request *request, const char *operation);
struct cause request_cause(const struct request *request, enum event_kind kind);
struct upload_name request_upload_name(const struct request *request);
/* Whether the client uses TLS, either to this node or to a proxy that the operator has declared. */
bool request_is_secure(const struct request *request);
/* Reads If-Match and the other conditional headers. `prefix` is "" for the conditions on the
 * request's own object, or "x-amz-copy-source-" for those on a copy's source. A read ignores a
 * malformed date, as HTTP demands; a write refuses it. */
MUST_USE bool request_conditions(const struct request *request, const char *prefix,
                                 struct conditions *out, struct error *err);

MUST_USE bool check_key(struct slice key, struct error *err);
/* Sets *out to NULL if `text` is absent. Otherwise parses the id into `storage` and points *out at
 * it. */
MUST_USE bool read_version_id(struct slice text, struct version_id *storage,
                              const struct version_id **out, struct error *err);

/* As reply_header, but the header is sent even if the request fails later. */
void reply_keep_header(struct request *request, const char *name, struct slice value);
/* The front end calls this once for each reply. */
void reply_add_kept_headers(struct request *request);
/* Adds a header with a version id, unless the bucket has never had versioning. */
void reply_version(struct request *request, const char *name, enum versioning versioning,
                   struct version_id id);
/* Sets the status to 200, starts an XML body with this root element, and returns the body. */
GString *reply_xml(struct request *request, const char *root);
/* Always returns true, so that a handler can end with it. */
bool reply_status(struct request *request, unsigned status);
