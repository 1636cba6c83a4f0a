/* checksums.h reads and writes checksums under S3's header and element names. It also holds struct
 * body_checks, which verifies a body against the checksums that its request gives.
 *
 * Threads: These functions keep no state of their own. One thread at a time may use a request or a
 * struct body_checks. */
#pragma once

#include "keys/records/object_record.h"
#include "s3api/xml/xml_read.h"
#include "src/http/exchange.h"
#include "src/http/sign/payload.h"

/* Parses an algorithm's name, such as "CRC32". An absent name gives CHECKSUM_NONE. */
MUST_USE bool checksum_kind_parse(struct slice name, enum checksum_kind *out, struct error *err);
const char *checksum_type_name(bool composite);

/* These read the single checksum of a request's x-amz-checksum-* headers, or of a <Part>. The kind
 * is CHECKSUM_NONE if there is no checksum. A suffix such as "-3" is dropped. */
MUST_USE bool checksum_from_headers(struct http_request *request, struct checksum *out,
                                    struct error *err);
MUST_USE bool checksum_from_xml(const struct xml_node *parent, struct arena *arena,
                                struct checksum *out, struct error *err);

/* Each writes nothing if the fingerprint has no checksum. */
void checksum_reply_header(struct exchange *exchange, const struct fingerprint *fingerprint);
void checksum_write_xml(GString *out, const struct fingerprint *fingerprint);
/* Writes <ChecksumAlgorithm> and <ChecksumType> for a listing, or nothing for CHECKSUM_NONE. */
void checksum_write_kind(GString *out, enum checksum_kind kind, bool composite);

/* The digests that are computed over a body, and their expected values. A zeroed struct computes
 * and checks nothing. It holds no resources. */
struct body_checks {
    struct checksum expected_md5;
    struct hasher hasher;
    struct hasher fallback; /* Computes the `fallback` of a struct part_record. */
    struct checksum expected;
    bool expects_trailer;
};

MUST_USE bool body_checks_read_md5(struct body_checks *checks, struct http_request *request,
                                   struct error *err);
/* Starts the hasher for the checksum that a header gives, that a trailer will give, or that the
 * request asks the server to compute. */
MUST_USE bool body_checks_read_checksum(struct body_checks *checks, struct http_request *request,
                                        const struct payload *payload, struct error *err);
void body_checks_update(struct body_checks *checks, struct slice bytes);
MUST_USE bool body_checks_end(struct body_checks *checks, const struct payload *payload,
                              struct checksum *out, struct error *err);
MUST_USE bool body_checks_require_md5(const struct body_checks *checks, const struct checksum *md5,
                                      struct error *err);
